// One function's callers, callees and source lines.

/** What passes through function `number`. A stack counts once, however deep its recursion. */
function neighboursOf(selection, number) {
    const {code} = selection;
    const sums = {callers: new Map(), callees: new Map(), lines: new Map(), self: 0, total: 0};
    const add = (map, keys, value) => new Set(keys).forEach(
        key => map.set(key, (map.get(key) ?? 0) + value));
    for (const {places, value} of selection.stacks) {
        if (places.some(place => code.functionOf(place) === number)) {
            const levels = [...places.keys()].filter(i => code.functionOf(places[i]) === number);
            const others = distance => levels.map(i => code.functionOf(places[i + distance]))
                .filter(other => other !== undefined && other !== number);
            add(sums.callers, others(1), value);
            add(sums.callees, others(-1), value);
            add(sums.lines, levels.map(i => code.lineOf(places[i])), value);
            sums.self += levels[0] === 0 ? value : 0;
            sums.total += value;
        }
    }
    return sums;
}

function neighbourList(selection, title, sums, total, open) {
    const [shownAtFirst, most] = [6, 200];
    const rows = [...sums].sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
    const places = toldApart(rows.map(([number]) => selection.code.functions[number]));
    const list = (from, to) => el("ul.neighbours", {}, rows.slice(from, to).map(
        ([number, value], i) => el("li", {},
            linkButton(placeLabel(places[from + i]), () => open(number)),
            shareBar(value, total), el("span.amount", {}, selection.figure(value)))));
    return el("div", {id: title.toLowerCase()}, el("h4", {}, title),
        rows.length === 0 ? hint("None.") : list(0, shownAtFirst),
        rows.length > shownAtFirst && el("details", {},
            el("summary", {}, `${formatCount(rows.length - shownAtFirst)} more`),
            list(shownAtFirst, most),
            rows.length > most && hint(`These are the largest ${most}.`)));
}

function sourceListings(selection, lines, chosenLine, sources) {
    const {code} = selection;
    const placeOfLine = new Map(code.places.lineId.map((id, place) => [id, place]));
    const byFile = new Map();
    for (const [id, value] of lines) {
        const {file, line} = code.describePlace(placeOfLine.get(id));
        if (line !== 0) {
            byFile.set(file, (byFile.get(file) ?? new Map()).set(line,
                {value, figure: selection.figure(value), isChosen: id === chosenLine}));
        }
    }
    const files = [...byFile.keys()].map(file => ({file}));
    showFolders(files);
    return el("div", {id: "source"},
        files.map(({file, path}) => sources.listing(file, path, byFile.get(file))),
        lines.size > 0 && byFile.size === 0 &&
            [el("h4", {}, "Source"), hint("No lines are known. Build with -g to get them.")]);
}

/** This may be less than the line's figure in the source, which includes its callees' causes. */
function causeSummary(selection, line, name) {
    const {code, stacks} = selection;
    const place = code.placeOfCause(line);
    const sum = stacks.reduce((all, {cause, value}) => cause === line ? all + value : all, 0);
    return place !== undefined && el("p", {id: "cause"},
        placeText({...code.describePlace(place), name}),
        " is the cause of ", el("strong", {}, selection.figure(sum)));
}

function shortenedCaveat(code) {
    return code.isShortened && el("p.hint.inexact", {}, "The figures of functions and of their " +
        "source lines may lack what this page left out. Those of causes are exact.");
}

function functionDetail(selection, number, chosenLine, sources, open) {
    const {code} = selection;
    const {name} = code.functions[number];
    const signatures = code.signaturesOf(number);
    const {callers, callees, lines, self, total} = neighboursOf(selection, number);
    return [
        el("h3", {}, name),
        signatures.some(full => full !== name) &&
            el("div.signature", {}, signatures.map(full => el("p", {}, full))),
        lines.has(chosenLine) && causeSummary(selection, chosenLine, name),
        el("p", {}, "Self ", el("strong", {}, selection.figure(self)),
            ", with its callees ", el("strong", {}, selection.figure(total))),
        shortenedCaveat(code),
        neighbourList(selection, "Callers", callers, total, open),
        neighbourList(selection, "Callees", callees, total, open),
        sourceListings(selection, lines, chosenLine, sources),
    ];
}
