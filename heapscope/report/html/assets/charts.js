// What all charts share: sizes up the side, in the colours of the present theme.

const bandColours = ["#4c7fe0", "#f0983a", "#2fae8f", "#e2607a", "#9372d8", "#d9bd3c", "#45b3d9",
                     "#a9795a"];
const otherColour = "#98a2b3";

/** A step that is round in KiB, MiB and so on, for about five lines. */
function sizeStep(highest) {
    const rough = Math.max(highest / 5, 1);
    const unit = 1024 ** Math.floor(Math.log2(rough) / 10);
    return unit * [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024].find(step => step * unit >= rough);
}

function chartScale(format, ticks) {
    // Where rounding makes two ticks read the same, only the first has a label.
    const callback = (value, i, all) =>
        i > 0 && format(all[i - 1].value) === format(value) ? "" : withoutZeros(format(value));
    return {
        type: "linear",
        grid: {color: () => themeColour("rule"), drawBorder: false, drawTicks: false},
        ticks: {color: () => themeColour("muted"), padding: 8, maxRotation: 0, precision: 0,
                callback, ...ticks},
    };
}

/** On the heap's scale the resident size would flatten a creep, so it has its own on the right. */
function residentScale({data}) {
    const highest = Math.max(...data.map(({y}) => y));
    const scale = {...chartScale(formatSize, {stepSize: sizeStep(highest)}), min: 0,
                   position: "right",
                   title: {display: true, text: "Resident size (dotted)",
                           color: () => themeColour("muted")}};
    scale.grid.display = false;
    return scale;
}

/**
 * `datasets` are Chart.js's, with points as `{x, y}`. `highest` is the top of the data on the left
 * scale. One dataset may have the `yAxisID` "resident".
 */
function drawChart(canvas, {scale, datasets, highest, headroom = 8, plugins = [], tooltip}) {
    const xs = datasets.flatMap(({data}) => data.length ? [data[0].x, data.at(-1).x] : [0]);
    const [min, max] = [Math.min(...xs), Math.max(...xs)];
    const x = {...chartScale(scale.format, {maxTicksLimit: 9, includeBounds: false}),
               min, max: Math.max(max, min + 1),
               title: {display: true, text: scale.title, color: () => themeColour("muted")}};
    x.grid.display = false;
    const y = {...chartScale(formatSize, {stepSize: sizeStep(highest)}), min: 0};
    const resident = datasets.find(({yAxisID}) => yAxisID === "resident");
    Chart.getChart(canvas)?.destroy();
    return new Chart(canvas, {
        type: "line",
        data: {datasets},
        plugins,
        options: {
            animation: false, parsing: false, maintainAspectRatio: false,
            events: tooltip ? undefined : [],
            interaction: {mode: "nearest", axis: "x", intersect: false},
            layout: {padding: {top: headroom, right: 12}},
            elements: {point: {radius: 0}, line: {borderWidth: 1.5, borderJoinStyle: "round"}},
            plugins: {legend: {display: false}, tooltip: tooltip ?? {enabled: false}},
            scales: {x, y, ...resident && {resident: residentScale(resident)}},
        },
    });
}

function swatch(colour) {
    return el("span.swatch", {style: `background:${colour}`});
}
