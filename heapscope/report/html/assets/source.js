// The excerpts of source files that came with the page.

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

    /** The lines in `figures`, a map from line number to element, among their neighbours. */
    listing(file, figures) {
        const numbers = new Set(figures.keys());
        for (const line of figures.keys()) {
            for (let near = line - 3; near <= line + 3; ++near) {
                if (this.text(file, near) !== undefined) {
                    numbers.add(near);
                }
            }
        }
        const rows = [...numbers].sort((a, b) => a - b).map((line, i, all) => {
            const gap = i > 0 && all[i - 1] !== line - 1 ? ".gap" : "";
            return el(`div.line${gap}${figures.has(line) ? ".hot" : ""}`, {},
                el("span.cost", {}, figures.get(line)), el("span.line-number", {}, line),
                el("code", {}, this.text(file, line)));
        });
        return [
            el("h4", {title: file}, baseName(file)),
            el("div.listing", {tabindex: 0, role: "group", "aria-label": baseName(file)},
                el("div", {}, rows)),
            [...figures.keys()].some(line => this.text(file, line) !== undefined)
                ? this.caveat(file) : hint(this.whyMissing),
        ];
    }
}
