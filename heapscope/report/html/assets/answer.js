// What the page opens on: the verdict, the peak and the lines to look at.

function card(id, label, value, note, tone = "plain") {
    return el(`div.card.${tone}`, {id},
        el("div.card-label", {}, label), el("div.card-value", {}, value),
        el("div.card-note", {}, note));
}

/** `growing by 4 B a step` and `over 100 steps` */
function splitVerdict({verdictText}) {
    return /^(.*?)(?:,? (?=over |after )|: |$)(.*)$/s.exec(verdictText).slice(1);
}

function verdictCard(answer, processName) {
    const [headline, note] = splitVerdict(answer);
    return card("verdict", "Growth", capitalized(headline),
        note + (processName ? `, in ${processName}` : ""), answer.verdict);
}

function sizeCard(id, label, bytes, note) {
    return card(id, label, bytes === null ? "Unknown" : formatSize(bytes), note);
}

/** `open(site)` leads from a site to its details; `owner(site)` may name its process. */
function guiltyLines(answer, sources, {open, owner, largestNote}) {
    const title = site => open ? linkButton(placeLabel(site.place), () => open(site))
        : placeLabel(site.place);
    const code = ({place}) => {
        const text = sources.text(place.file, place.line)?.trim();
        return Boolean(text) && [el("code.quote", {title: text}, text), sources.caveat(place.file)];
    };
    const callers = (words, places) => el("div.callers", {},
        places.map(caller => el("div", {}, words, placeLabel(caller))));

    const growing = site => el("li", {},
        el("div.site-head", {}, title(site), sparkline(site.trend.map((y, x) => [x, y]))),
        el("div.rate", {}, capitalized(site.text), el("span.muted", {},
            `; reaches ${formatSize(Math.round(site.bytes))}`, owner?.(site))),
        code(site), callers("from ", site.callers));
    const largest = site => el("li", {},
        el("div.site-head", {}, title(site), el("span.amount", {}, formatSize(site.bytes),
            el("span.muted.share", {}, formatPercent(site.bytes, answer.stackBytes)))),
        shareBar(site.bytes, answer.stackBytes),
        code(site) || callers("e.g. from ", site.callers.slice(0, 1)));

    const shownAtFirst = 2;
    const rest = answer.growing.slice(shownAtFirst);
    const unlisted = answer.growingSites - answer.growing.length;
    return el("div.guilty", {},
        answer.growing.length > 0 && section("growing",
            answer.verdict === "growing" ? "What grows" : "What may be growing", [],
            el("ol.sites", {}, answer.growing.slice(0, shownAtFirst).map(growing)),
            rest.length > 0 && el("details", {},
                el("summary", {}, plural(rest.length, "more site")),
                el("ol.sites", {}, rest.map(growing)),
                unlisted > 0 &&
                    hint(`heapscope growth --top N lists ${formatCount(unlisted)} more.`)),
            answer.series === null && hint("Judged by time, so start-up and caches that fill " +
                "count as growth. A snapshot in each step (--snapshot-at) gives bytes a step.")),
        answer.largest.length > 0 && section("largest", "Largest at the peak", [],
            el("ol.sites", {}, answer.largest.map(largest)), largestNote && hint(largestNote)));
}

function warningsOf(entry) {
    const warnings = entry.ending === "incomplete"
        ? ["The profile is incomplete: the process was killed or is still running, or the file " +
           "was cut off. All figures are of the part that was saved.", ...entry.warnings]
        : entry.warnings;
    return warnings.map(text => el("p.warning", {}, capitalized(text)));
}
