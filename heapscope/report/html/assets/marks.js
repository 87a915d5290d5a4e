// What is drawn over the timeline: pauses in recording, named snapshots, the peak and the choice.

const marksHeadroom = 44;

class Marks {
    constructor(chart, axis) {
        Object.assign(this, {axis, context: chart.ctx, area: chart.chartArea, x: chart.scales.x});
        this.context.font = `12px ${Chart.defaults.font.family}`;
        this.context.textBaseline = "middle";
    }

    /** What lies beyond the axis is put at its end. */
    #pixel(instant) {
        const {min, max} = this.x;
        const position = Math.min(max, Math.max(min, this.axis.position(instant)));
        return Math.round(this.x.getPixelForValue(position));
    }

    #box(colour, ...rectangle) {
        this.context.fillStyle = colour;
        this.context.fillRect(...rectangle);
    }

    /** The left end and the width of a label about `x` that stays within the chart. */
    #place(text, x) {
        const width = this.context.measureText(text).width + 10;
        return [Math.max(this.area.left, Math.min(x - width / 2, this.area.right - width)), width];
    }

    #label(text, x, y, colour, background) {
        const [left, width] = this.#place(text, x);
        if (background) {
            this.#box(themeColour(background), left, y - 9, width, 18);
        }
        this.context.fillStyle = themeColour(colour);
        this.context.fillText(text, left + 5, y + 1);
    }

    pauses(pauses) {
        const {top, bottom, right} = this.area;
        for (const pause of pauses) {
            const [from, to] = [this.#pixel(pause.from), pause.to ? this.#pixel(pause.to) : right];
            this.#box(themeColour("pause"), from, top, to - from, bottom - top);
            if (to - from > 100) {
                this.#label("recording off", (from + to) / 2, top + 34, "text");
            }
        }
    }

    /** A tick for each requested snapshot. Names go where there is room, the rarest first. */
    requested(allSeries) {
        const {top} = this.area;
        const colour = themeColour("muted");
        const taken = [];
        for (const series of [...allSeries].reverse()) {
            const moments = series.moments.filter(moment => isFinite(this.axis.position(moment)));
            const isAxis = series === this.axis.series;
            const height = isAxis || series.moments.length > 10 ? 4 : 9;
            moments.forEach(at => this.#box(colour, this.#pixel(at), top - 2 - height, 1, height));
            if (series.name && !isAxis && moments.length > 0) {
                const name = clip(series.name, 24);
                const x = this.#pixel(moments[0]);
                const [left, width] = this.#place(name, x);
                if (taken.every(([from, to]) => left >= to || left + width <= from)) {
                    taken.push([left, left + width]);
                    this.#label(name, x, top - 19, "muted");
                }
            }
        }
    }

    peak(moment, word) {
        const {top, bottom} = this.area;
        const x = this.#pixel(moment);
        const position = this.axis.position(moment);
        const when = this.axis.moments.includes(moment) ? ""
            : isFinite(position) ? ", between steps"
            : position > 0 ? ", after the last step" : ", before the first step";
        for (let y = top - 26; y < bottom; y += 6) {
            this.#box(themeColour("bad"), x, y, 1, 3);
        }
        this.#label(`${word} ${formatSize(moment.bytes)}${when}`, x, top - 35, "bad", "panel");
    }

    choice({moment, base, metric}) {
        if (metric.wholeRun) {
            return;
        }
        const {top, bottom} = this.area;
        const x = this.#pixel(moment);
        if (base) {
            const from = this.#pixel(base);
            this.#box(themeColour("text"), from, bottom - 2, x - from, 2);
            this.#box(themeColour("text"), from - 1, top, 2, bottom - top);
            this.#label("from", from, bottom - 9, "panel", "text");
        }
        this.#box(themeColour("text"), x - 1, top, 2, bottom - top);
        this.#label(base ? "to" : "shown", x, bottom - 9, "panel", "text");
    }
}
