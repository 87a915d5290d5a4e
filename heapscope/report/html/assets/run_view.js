// The page of several processes: how they compare, and a link to each.

function overviewPanel({graph, processes}) {
    const whose = graph.process !== null ? `of ${processes[graph.process].name}`
        : `${graph.axis === "step" ? "across" : "summed over"} ` +
            plural(graph.processes, "process", "processes");
    return graph.layers.length > 0 &&
        curvesPanel("Overview", graph, `${graph.subject || "Live heap"}, ${whose}.`);
}

function residentGraphPanel({residentGraph: graph, processes}) {
    return graph.layers.length > 0 && curvesPanel("Largest resident size", graph,
        `${graph.subject}, of ${processes[graph.process].name}.`, "resident-curve");
}

function allProcesses({processes}) {
    return `All ${formatCount(processes.length)} processes`;
}

/** A process that ran to its end without recording, such as the daemon that MPI starts. */
function isIdleHelper(entry) {
    return !entry.recorded && entry.ending !== "incomplete" && entry.rank === null;
}

/** The process that the page opens on, or null if there are several to compare. */
function soleSubject(processes) {
    const subjects = processes.length === 1 ? processes
        : processes.filter(entry => !isIdleHelper(entry));
    return subjects.length === 1 ? subjects[0] : null;
}

function processLink(address, entry) {
    return address.link({process: entry.number}, entry.name);
}

async function openSiteIn(address, entry, site) {
    const process = await loadProcess(entry.number);
    address.goAfresh(
        {process: entry.number, ...canExplore(entry, process) && viewOfSite(process, site)});
}

function processTable(run, address, largest) {
    const size = (title, name, kind) => ({
        title, kind, key: entry => entry[name] ?? -1,
        cell: entry => entry[name] === null ? "unknown" : formatSize(entry[name]),
    });
    const seriousness = {steady: -2, undecided: -1};
    const table = new SortableTable("process-table", [
        {title: "Process", kind: "wide", key: entry => entry.number, cell: entry => [
            el("div.place", {}, processLink(address, entry), " ",
                entry.ending !== "exited" && el("span.tag", {}, entry.ending), " ",
                entry.warnings.length > 0 && el("span.tag", {}, "warnings")),
            el("div.place.muted", {title: entry.command},
                entry.rank !== null && entry.host && `${entry.host}: `, entry.command)]},
        {title: "Course", kind: "course optional", cell: entry => sparkline(entry.curve)},
        size("Peak", "peak", "number"),
        {title: "", kind: "share-bar optional", cell: entry => shareBar(entry.peak, largest.peak)},
        size("At the end", "final", "number optional"),
        {title: "Growth", kind: "number verdict",
         key: entry => !entry.counts ? -3 : seriousness[overallVerdict(entry)] ?? entry.rate,
         cell: entry => el(`span.${entry.counts ? overallVerdict(entry) : "muted"}`,
            {title: entry.verdictText}, entry.counts ? splitVerdict(entry)[0] : "not counted")},
    ], {address, orderKey: "order", usualOrder: "Process", pageSize: 32});
    table.show(run.processes);
    const bare = run.processes.filter(({number}) => !dataElement(`process-${number}`));
    return section("processes", "Processes", [], table.element,
        bare.length > 0 && el("p.notice", {id: "left-out"}, "To stay small, this page leaves out " +
            `the stacks of the ${plural(bare.length, "smallest process", "smallest processes")}.`));
}

function showRun(main, run, address) {
    const {answer, processes} = run;
    const largest = processes.reduce((a, b) => (b.peak ?? -1) > (a.peak ?? -1) ? b : a);
    const count = test => processes.filter(test).length;
    const incomplete = count(entry => entry.ending === "incomplete");
    const growing = count(entry => entry.counts && overallVerdict(entry) === "growing");
    const recorded = largest.peak !== null;
    const warned = count(entry => entry.warnings.length > 0 && !(isIdleHelper(entry) && recorded));
    fill(main, filtersNote(run, answer), attachNote(processes),
        incomplete > 0 && el("p.warning", {},
            `${plural(incomplete, "profile is", "profiles are")} incomplete.`),
        warned > 0 && el("p.warning", {},
            `${plural(warned, "process has", "processes have")} warnings: see the list below.`),
        el("div.cards", {},
            verdictCard(answer,
                overallVerdict(answer) !== "steady" && processes[answer.lead].name),
            sizeCard("peak", "Highest peak", largest.peak, ["in ", processLink(address, largest)]),
            card("count", "Processes", formatCount(processes.length),
                `${formatCount(growing)} growing`)),
        guiltyLines(answer, run.sources, {
            open: site => openSiteIn(address, processes[site.process], site),
            largestNote: "Each process at its own peak, added up.",
        }),
        residentGrowthPanel(answer),
        outsideHeapPanels(answer, "At their highest saved state in each process, added up."),
        overviewPanel(run), processTable(run, address, largest), residentGraphPanel(run),
        residentPanel(answer, processes[answer.resident?.process]?.name));
}
