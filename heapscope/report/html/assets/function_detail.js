// One function's callers, callees and source lines.

/** What passes through function `number`. A stack counts once, however deep its recursion. */
function neighboursOf(selection, number) {
    const {process} = selection;
    const sums = {callers: new Map(), callees: new Map(), lines: new Map(), self: 0, total: 0};
    const add = (map, keys, value) => new Set(keys).forEach(
        key => key !== undefined && map.set(key, (map.get(key) ?? 0) + value));
    for (const {places, value} of selection.stacks) {
        if (places.some(place => process.functionOf(place) === number)) {
            const levels = [...places.keys()].filter(i => process.functionOf(places[i]) === number);
            add(sums.callers, levels.map(i => process.functionOf(places[i + 1])), value);
            add(sums.callees, levels.map(i => process.functionOf(places[i - 1])), value);
            add(sums.lines, levels.map(i => places[i]), value);
            sums.self += levels[0] === 0 ? value : 0;
            sums.total += value;
        }
    }
    return sums;
}

function neighbourList(selection, title, sums, total, open) {
    const rows = [...sums].sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
    const list = some => el("ul.neighbours", {}, some.map(([number, value]) => el("li", {},
        linkButton(placeLabel(selection.process.functions[number]), () => open(number)),
        shareBar(value, total), el("span.amount", {}, selection.figure(value)))));
    const [shownAtFirst, most] = [6, 200];
    return el("div", {id: title.toLowerCase()}, el("h4", {}, title),
        rows.length === 0 ? hint("None.") : list(rows.slice(0, shownAtFirst)),
        rows.length > shownAtFirst && el("details", {},
            el("summary", {}, `${formatCount(rows.length - shownAtFirst)} more`),
            list(rows.slice(shownAtFirst, most)),
            rows.length > most && hint(`These are the largest ${most}.`)));
}

function sourceListings(selection, lines, chosenPlace, sources) {
    const byFile = new Map();
    for (const [place, value] of lines) {
        const {file, line} = selection.process.describePlace(place);
        if (line !== 0) {
            byFile.set(file, (byFile.get(file) ?? new Map()).set(line,
                {value, figure: selection.figure(value), isChosen: place === chosenPlace}));
        }
    }
    return el("div", {id: "source"},
        [...byFile].map(([file, costs]) => sources.listing(file, costs)),
        lines.size > 0 && byFile.size === 0 &&
            [el("h4", {}, "Source"), hint("No lines are known. Build with -g to get them.")]);
}

function functionDetail(selection, number, chosenPlace, sources, open) {
    const fn = selection.process.functions[number];
    const {callers, callees, lines, self, total} = neighboursOf(selection, number);
    return [
        el("h3", {}, fn.name),
        fn.full !== fn.name && el("p.signature", {}, fn.full),
        el("p", {}, "Self ", el("strong", {}, selection.figure(self)),
            ", with its callees ", el("strong", {}, selection.figure(total))),
        neighbourList(selection, "Callers", callers, total, open),
        neighbourList(selection, "Callees", callees, total, open),
        sourceListings(selection, lines, chosenPlace, sources),
    ];
}
