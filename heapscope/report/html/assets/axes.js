// What a timeline can run along: the steps of a series, the profile's time or the wall clock.

function stepScale(name) {
    return {title: `Steps of ${seriesLabel(name)}`, format: formatCount};
}

function timeScale(unit) {
    return {title: {i: "Instructions", B: "Bytes allocated and freed"}[unit] ?? "Time",
            format: time => formatTime(time, unit)};
}

/** The ticks of a short run lie between whole milliseconds. */
const wallScale = {title: "Wall clock",
                   format: time => time < 1e6 ? `${time / 1000} ms` : formatDuration(time)};

/**
 * An axis is a scale with the `moments` that are drawn on it, and `position(instant)` for any
 * moment or change of the recording switch.
 */
function axesOf(process) {
    const clock = (scale, name) =>
        ({...scale, moments: process.moments, position: instant => instant[name]});
    return [
        ...process.series.filter(series => series.isAxis).map(series => ({
            ...stepScale(series.name), series, moments: series.moments,
            position: instant => stepPosition(series.moments, instant),
        })),
        clock(timeScale(process.data.timeUnit), "time"),
        ...process.data.has.wallClock ? [clock(wallScale, "wall")] : [],
    ];
}

/** Interpolates between the neighbouring steps. Outside the series, the result is infinite. */
function stepPosition(steps, instant) {
    const order = "index" in instant ? "index" : "wall";
    const next = steps.findIndex(step => step[order] >= instant[order]);
    if (next < 0) {
        return Infinity;
    }
    if (next === 0) {
        return steps[0][order] === instant[order] ? steps[0].step : -Infinity;
    }
    const [before, after] = [steps[next - 1], steps[next]];
    const share = (instant[order] - before[order]) / (after[order] - before[order]);
    return before.step + share * (after.step - before.step);
}
