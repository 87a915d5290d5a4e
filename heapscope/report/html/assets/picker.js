// The controls that say what the flame graph and the tables show.

function picker(selection) {
    const {process} = selection;
    const choices = process.selectable.map(moment => [
        moment.index, `${capitalized(process.describeMoment(moment))}: ${formatSize(moment.bytes)}`,
    ]);
    const at = select("moment", choices,
        index => selection.show(process.moments[index], selection.base));
    const base = select("base", [["", "Nothing"], ...choices],
        index => selection.show(selection.moment, process.moments[index] ?? null));
    const metric = select("metric", selection.metricNames.map(name => [name, metrics[name].label]),
        show => selection.address.go({show}));
    selection.follow(() => {
        const {wholeRun} = selection.metric;
        at.value = wholeRun ? "" : selection.moment.index;
        base.value = selection.isDifference ? selection.base.index : "";
        metric.value = selection.metricName;
        at.disabled = base.disabled = Boolean(wholeRun);
    });
    const steps = process.stepsToCompare;
    return el("div.picker", {role: "group", "aria-label": "What to show"},
        labelled("Show", metric), labelled("At", at), labelled("Compared with", base),
        el("div.shortcuts", {},
            button("Peak", () => selection.show(process.highest), {id: "show-peak"}),
            process.final && button("End", () => selection.show(process.final), {id: "show-end"}),
            steps && button("First to last step", () => selection.show(...steps),
                {id: "show-steps"})));
}
