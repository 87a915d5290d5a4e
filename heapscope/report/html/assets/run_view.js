// The page of several processes: how they compare, and the way to each.

/** A chart of plain curves. `graph` has an `axis`, and `layers` of `{label, points}`. */
function curvesPanel(title, graph, caption) {
    const scale = {step: stepScale(graph.series), time: timeScale(graph.timeUnit),
                   wall: wallScale}[graph.axis];
    const isSpread = graph.layers.length === 3;
    const colours = isSpread ? [2, 0, 1] : [0, 1];
    const datasets = graph.layers.map(({label, points}, i) => ({
        label, data: points.map(([x, y]) => ({x, y})), stepped: graph.axis === "wall",
        borderColor: bandColours[colours[i]], backgroundColor: `${bandColours[0]}22`,
        borderWidth: 2, fill: isSpread ? i > 0 && "-1" : i === 0,
    }));
    const highest = Math.max(...graph.layers.flatMap(({points}) => points.map(([, y]) => y)));
    const canvas = el("canvas", {role: "img", "aria-label": caption});
    const tooltip = {displayColors: false, callbacks: {
        title: ([{parsed}]) => scale.format(parsed.x),
        label: ({dataset, parsed}) => `${dataset.label}: ${formatSize(parsed.y)}`,
    }};
    // By then the canvas is in the document, and has a size.
    queueMicrotask(() => drawChart(canvas, {scale, datasets, highest, tooltip}));
    return section("curves", title,
        el("span.key", {}, datasets.map(({label, borderColor}) => [swatch(borderColor), label])),
        el("div.chart", {}, canvas), hint(caption));
}

function overviewPanel({graph, processes}) {
    const whose = graph.process !== null ? `of ${processes[graph.process].name}`
        : `${graph.axis === "step" ? "across" : "summed over"} ` +
            plural(graph.processes, "process", "processes");
    return graph.layers.length > 0 &&
        curvesPanel("Overview", graph, `${graph.subject || "Live heap"}, ${whose}.`);
}

function processLink(entry) {
    return el("a", {href: `#process=${entry.number}`}, entry.name);
}

function processTable(run, largest) {
    const size = (title, name, kind) => ({
        title, kind, key: entry => entry[name] ?? -1,
        cell: entry => entry[name] === null ? "unknown" : formatSize(entry[name]),
    });
    const seriousness = {steady: -2, undecided: -1};
    const table = new SortableTable("process-table", [
        {title: "Process", kind: "wide", key: entry => entry.number, cell: entry => [
            el("div.place", {}, processLink(entry), " ",
                entry.ending !== "exited" && el("span.tag", {}, entry.ending), " ",
                entry.warnings.length > 0 && el("span.tag", {}, "warnings")),
            el("div.place.muted", {title: entry.command},
                entry.rank !== null && entry.host && `${entry.host}: `, entry.command)]},
        {title: "Course", kind: "course optional", cell: entry => sparkline(entry.curve)},
        size("Peak", "peak", "number"),
        {title: "", kind: "share-bar optional", cell: entry => shareBar(entry.peak, largest.peak)},
        size("At the end", "final", "number optional"),
        {title: "Growth", kind: "number verdict",
         key: entry => !entry.counts ? -3 : seriousness[entry.verdict] ?? entry.rate,
         cell: entry => el(`span.${entry.counts ? entry.verdict : "muted"}`,
            {title: entry.verdictText}, entry.counts ? splitVerdict(entry)[0] : "not counted")},
    ], {sortBy: 0, descending: false, pageSize: 32});
    table.show(run.processes);
    const bare = run.processes.filter(({number}) => !dataElement(`process-${number}`));
    return section("processes", "Processes", [], table.element,
        bare.length > 0 && el("p.notice", {id: "left-out"}, "To stay small, this page leaves out " +
            `the stacks of the ${plural(bare.length, "smallest process", "smallest processes")}.`));
}

function showRun(main, run) {
    const {answer, processes} = run;
    const largest = processes.reduce((a, b) => (b.peak ?? -1) > (a.peak ?? -1) ? b : a);
    const count = test => processes.filter(test).length;
    const incomplete = count(entry => entry.ending === "incomplete");
    const growing = count(entry => entry.counts && entry.verdict === "growing");
    const warned = count(entry => entry.warnings.length > 0);
    fill(main,
        incomplete > 0 && el("p.warning", {},
            `${plural(incomplete, "profile is", "profiles are")} incomplete.`),
        warned > 0 && el("p.warning", {},
            `${plural(warned, "process has", "processes have")} warnings: see the list below.`),
        el("div.cards", {},
            verdictCard(answer, answer.verdict !== "steady" && processes[answer.lead].name),
            sizeCard("peak", "Highest peak", largest.peak, ["in ", processLink(largest)]),
            card("count", "Processes", formatCount(processes.length),
                `${formatCount(growing)} growing`)),
        guiltyLines(answer, run.sources, {
            owner: site => [", in ", processLink(processes[site.process])],
            largestNote: "Each process at its own peak, added up.",
        }),
        overviewPanel(run), processTable(run, largest));
}
