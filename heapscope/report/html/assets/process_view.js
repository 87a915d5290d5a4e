// The page of one process.

function peakNote(entry) {
    if (entry.peak === null) {
        return "nothing was measured";
    }
    if (!entry.peakIsExact) {
        return "the highest snapshot; the true peak may be higher";
    }
    return `exactly ${plural(entry.peak, "byte")}`;
}

function processCards(entry, answer) {
    const endings = {exited: "when the process exited", exec: "when the process called exec",
                     signal: "when a signal ended it", incomplete: "the last that was saved",
                     detached: "when heapscope detached; the process ran on"};
    return el("div.cards", {}, verdictCard(answer),
        sizeCard("peak", "Peak", entry.peak, peakNote(entry)),
        entry.final !== null && sizeCard("final",
            entry.ending === "incomplete" ? "Latest" : "At the end", entry.final,
            endings[entry.ending]),
        entry.residentPeak !== null && sizeCard("resident-peak", "Resident", entry.residentPeak,
            "at most, without the profiler"));
}

/** Sentences on what the page leaves out of the profile. */
function omissionsOf(process) {
    const {snapshots, sites, pausesLeftOut} = process.data;
    const kept = process.moments.filter(moment => moment.snapshot !== null).length;
    const allSites = sites.whole + sites.byLine + sites.merged;
    return [
        kept < snapshots && `It has ${formatCount(kept)} of ${plural(snapshots, "snapshot")}: ` +
            "the highest and lowest of each stretch, the peak and the ends.",
        sites.whole < allSites && `Of ${plural(allSites, "site")}, ` +
            `${formatCount(sites.whole)} have their whole stack and ${formatCount(sites.byLine)} ` +
            "only their cause and the line that allocates, under “(callers left out)”.",
        sites.merged > 0 && `${formatCount(sites.merged)} are merged into “(small sites)”.`,
        sites.whole < allSites &&
            "The figures of the heap and of each cause are exact; a function’s lack those parts.",
        pausesLeftOut > 0 &&
            `The last ${plural(pausesLeftOut, "pause")} in recording are not drawn.`,
    ].filter(Boolean);
}

function omissionsNote(process) {
    const omissions = omissionsOf(process);
    return omissions.length > 0 && el("p.notice", {id: "left-out"},
        el("strong", {}, "Left out, to keep this page small. "), omissions.join(" "),
        " All that stands above rests on the whole profile, as do heapscope top and diff.");
}

/** The text report's summary, whose lines are `Label: text`, as a list. */
function factsPanel(summary) {
    const facts = summary.replace(/\n +/g, " ").trim().split("\n")
        .map(line => /^([^:]*):\s*(.*)$/s.exec(line));
    return section("facts", "About this process", [], el("dl", {},
        facts.map(([, label, text]) => [el("dt", {}, label), el("dd", {}, text)])));
}

/** What can be drawn where the heap has no stacks, or was not measured. */
function totalsOnly(entry, {moments, data}) {
    const layer = (label, name) => ({label, points: moments.map(at => [at.time, at[name]])});
    const layers = [entry.peak !== null && layer("heap", "bytes"),
                    data.hasThreadStacks && layer("thread stacks", "threadStacks")].filter(Boolean);
    return [
        el("p.notice", {}, "This file has no stacks of heap blocks to explore."),
        moments.length > 0 && layers.length > 0 &&
            curvesPanel("Timeline", {axis: "time", timeUnit: data.timeUnit, layers}, data.subject),
    ];
}

function backLink(run, address, entry) {
    return run.processes.length > 1 && el("nav", {id: "back"},
        address.link({process: "all"}, `← ${allProcesses(run)}`), el("span.place", {}, entry.name));
}

/** Returns the explorer, if the process has stacks to explore. */
function showProcess(main, run, address, entry, process) {
    const head = [backLink(run, address, entry), filtersNote(run, process?.data.answer),
                  warningsOf(entry), attachNote([entry])];
    if (!process) {
        fill(main, head, processCards(entry, entry), el("p.notice", {id: "left-out"},
            "The page had no room for this process’s stacks. Make one with --pid or --rank."));
        return null;
    }
    const {data} = process;
    const explorer = canExplore(entry, process) ? new Explorer(process, run, address) : null;
    fill(main, head, processCards(entry, data.answer),
        guiltyLines(data.answer, run.sources, {
            open: explorer && (site => explorer.openSite(site)),
            largestNote: !process.peak?.hasStacks && "At the highest snapshot that has stacks.",
        }),
        residentGrowthPanel(data.answer),
        outsideHeapPanels(data.answer, "At their highest saved state."),
        explorer && omissionsNote(process),
        explorer ? explorer.elements : totalsOnly(entry, process),
        residentPanel(data.answer), factsPanel(data.summary));
    explorer?.start();
    return explorer;
}
