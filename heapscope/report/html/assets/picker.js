// The controls that say what the flame graph and the tables show.

/** The steps from which to see what grew: by default those that the verdict is about. */
function stepsToCompare(process) {
    const {series} = process.data.answer;
    const {moments} = process.series.find(({name}) => name === series) ?? process.series[0] ?? {};
    return moments?.length > 1 ? [moments.at(-1), moments[0]] : null;
}

function picker(selection) {
    const {process} = selection;
    const choices = process.selectable.map(moment => [
        moment.index, `${capitalized(process.describeMoment(moment))}: ${formatSize(moment.bytes)}`,
    ]);
    const at = select("moment", choices,
        index => selection.show(process.moments[index], selection.base));
    const base = select("base", [["", "Nothing"], ...choices],
        index => selection.show(selection.moment, process.moments[index] ?? null));
    const names = process.data.isMassif ? ["bytes"] : Object.keys(metrics);
    const metric = select("metric", names.map(name => [name, metrics[name].label]),
        name => selection.set({metric: metrics[name]}));
    selection.follow(() => {
        at.value = selection.moment.index;
        base.value = selection.base?.index ?? "";
        metric.value = names.find(name => metrics[name] === selection.metric);
        at.disabled = base.disabled = Boolean(selection.metric.wholeRun);
    });
    const steps = stepsToCompare(process);
    return el("div.picker", {role: "group", "aria-label": "What to show"},
        labelled("Show", metric), labelled("At", at), labelled("Compared with", base),
        el("div.shortcuts", {},
            button("Peak", () => selection.show(selection.highest), {id: "show-peak"}),
            process.final && button("End", () => selection.show(process.final), {id: "show-end"}),
            steps && button("First to last step", () => selection.show(...steps),
                {id: "show-steps"})));
}
