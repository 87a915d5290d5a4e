# Turns one help text into a man page. It is given `page`, `version` and the `related` pages.
#
# In a help text, a line that ends in a colon is a heading, an indented line is a term with its
# meaning after two spaces or on more deeply indented lines, and the rest is prose.

function replaced(text, old, new,    result, at) {
    while ((at = index(text, old)) > 0) {
        result = result substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return result text
}

function escaped(text) {
    sub(/^ +/, "", text)
    text = replaced(replaced(text, "\\", "\\e"), "-", "\\-")
    return "\\&" replaced(replaced(text, "`", "\\(ga"), "'", "\\(aq")
}

function add(section, line) { body[section] = body[section] line "\n" }

function add_term(line,    gap) {
    sub(/^ +/, "", line)
    gap = index(line "  ", "  ")
    add(list, ".TP\n\\fB" escaped(substr(line, 1, gap - 1)) "\\fR")
    if (gap < length(line))
        add(list, escaped(substr(line, gap)))
}

function print_section(section, before, after) {
    if (section in body)
        printf ".SH \"%s\"\n%s%s%s", section, before, body[section], after
}

BEGIN { list = "OPTIONS"; opening = 1 }

/^$/ { opening = in_prose = 0; if (list == "EXAMPLES") list = "OPTIONS"; next }
/^Usage: / { opening = 0; add("SYNOPSIS", escaped(substr($0, 8))); next }
opening { summary = summary (summary == "" ? "" : " ") $0; next }
/^Examples?:$/ { list = "EXAMPLES"; next }
/^Commands:$/ { list = "COMMANDS"; next }
/^Exit status: / { add("EXIT STATUS", escaped(substr($0, 14))); next }
/^[A-Z].*:$/ { add(list, ".SS " escaped(substr($0, 1, length($0) - 1))); next }
/^ / && list == "EXAMPLES" { add(list, escaped($0)); next }
/^        / { add(list, escaped($0)); next }
/^ / { add_term($0); next }
{ add("NOTES", (in_prose++ ? "" : ".PP\n") escaped($0)) }

END {
    sub(/^heapscope: /, "", summary)
    sub(/\.$/, "", summary)
    if (summary == "")
        summary = "a heap profiler"
    printf ".TH %s 1 \"\" \"%s\" \"User Commands\"\n.nh\n.ad l\n", toupper(page), version
    summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
    printf ".SH NAME\n%s \\- %s\n", page, substr(escaped(summary), 3)
    print_section("SYNOPSIS")
    print_section("COMMANDS")
    print_section("OPTIONS")
    print_section("EXIT STATUS")
    print_section("NOTES")
    print_section("EXAMPLES", ".nf\n", ".fi\n")
    print ".SH \"SEE ALSO\""
    count = split(related, names, " ")
    for (i = 1; i <= count; i++)
        printf ".BR %s (1)%s\n", escaped(names[i]), (i < count ? "," : "")
    print ".PP\nThe manual is in \\fIshare/doc/heapscope\\fR under the installation's prefix."
}
