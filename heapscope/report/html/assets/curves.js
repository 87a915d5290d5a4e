// A panel with a chart that has no stacks behind it.

/** `graph` has an `axis`, and `layers` of `{label, points}`. */
function curvesPanel(title, graph, caption, id = "curves") {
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
    return section(id, title,
        el("span.key", {}, datasets.map(({label, borderColor}) => [swatch(borderColor), label])),
        el("div.chart", {}, canvas), hint(caption));
}
