#!/bin/sh
# Prints the C++ source of page_template(): PAGE, with its lines @STYLE@, @LIBRARY@ and @SCRIPT@
# replaced by the files.
#
#     embed.sh PAGE STYLE LIBRARY SCRIPT...
set -eu

page=$1 style=$2 library=$3
shift 3
cat "$page" "$style" "$library" "$@" >/dev/null

fill_page() {
    while IFS= read -r line; do
        case $line in
        @STYLE@) cat "$style" ;;
        @LIBRARY@) sed '/^\/\/# sourceMappingURL=/d' "$library" && echo ;;
        @SCRIPT@) cat "$@" ;;
        *) printf '%s\n' "$line" ;;
        esac
    done <"$page"
}

echo '#include "heapscope/report/html/document.h"'
echo 'static const unsigned char bytes[] = {'
fill_page "$@" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'std::string_view heapscope::report::html::page_template() {'
echo '    return {reinterpret_cast<const char*>(bytes), sizeof bytes};'
echo '}'
