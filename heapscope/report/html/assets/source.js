// The excerpts of source files that came with the page.

function withoutCommonIndent(texts) {
    const indent = Math.min(...texts.map(text => text.search(/\S/)).filter(at => at >= 0));
    return texts.map(text => text.slice(indent));
}

/** Scrolls a listing, and not the page, to its chosen line, or else to its largest. */
function scrollToLeadingLine(listing) {
    const {offsetTop, offsetHeight} = listing.querySelector(".leading");
    listing.scrollTop = offsetTop - Math.max(0, listing.clientHeight - offsetHeight) / 2;
}

class Sources {
    constructor(run) {
        this.files = new Map(run.sources.map(source => [source.file, source]));
        this.whyMissing = !run.withSource ? "The page was made with --no-source."
            : run.sourcesCut ? "The source was not at hand, or the page had no room for it."
            : "The source was not at hand when the page was made; --source-dir says where it is.";
    }

    text(file, line) {
        return this.files.get(file)?.lines[line];
    }

    /** A warning if the lines may not be those that ran. */
    caveat(file) {
        return this.files.get(file)?.newer &&
            el("p.hint.stale", {}, "This file is newer than the run: its lines may have moved.");
    }

    /** The lines in `costs`, a map from number to `{value, figure, isChosen}`, in their context. */
    listing(file, title, costs) {
        const numbers = new Set(costs.keys());
        for (const line of costs.keys()) {
            for (let near = line - 3; near <= line + 3; ++near) {
                if (this.text(file, near) !== undefined) {
                    numbers.add(near);
                }
            }
        }
        const lines = [...numbers].sort((a, b) => a - b);
        const texts = withoutCommonIndent(lines.map(line => this.text(file, line) ?? ""));
        const weight = cost => cost.isChosen ? Infinity : Math.abs(cost.value);
        const leading = [...costs.values()].reduce((a, b) => weight(b) > weight(a) ? b : a);
        const rows = lines.map((line, i) => {
            const cost = costs.get(line);
            const kinds = [i > 0 && lines[i - 1] !== line - 1 && "gap", cost && "hot",
                           cost === leading && "leading", cost?.isChosen && "chosen"];
            return el(["div.line", ...kinds.filter(Boolean)].join("."), {},
                el("span.cost", {}, cost?.figure), el("span.line-number", {}, line),
                el("code", {}, texts[i]));
        });
        return [
            el("h4", {title: file}, title),
            el("div.listing", {tabindex: 0, role: "group", "aria-label": title}, rows),
            lines.some(line => this.text(file, line) !== undefined)
                ? this.caveat(file) : hint(this.whyMissing),
        ];
    }
}
