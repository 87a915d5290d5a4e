// The heap over the run, stacked by cause. Clicks and keys choose the moments to show.

class Timeline {
    /** `openCause(cause)` leads to a line's details. */
    constructor(selection, prefersTime, openCause) {
        const {process, address} = selection;
        Object.assign(this, {selection, process, address, axes: axesOf(process)});
        this.usualAxis = Math.max(0, this.axes.findIndex(({series}) =>
            prefersTime ? !series : series?.name === process.data.answer.series));
        this.axisChooser = select("axis", this.axes.map((axis, i) => [i, axis.title]),
            axis => address.adjust({axis}));
        this.canvas = el("canvas", {
            id: "snapshots", tabindex: 0, role: "slider", "aria-label": "The snapshot to show",
            "aria-valuemin": 0, "aria-valuemax": process.moments.length - 1,
            onclick: event => this.#choose(this.#nearest(event), event.shiftKey),
            onkeydown: event => this.#onKey(event),
            onmousedown: event => event.shiftKey && event.preventDefault(),
            onmousemove: event => this.legend.draw(this.#nearest(event), this),
            onmouseleave: () => this.legend.draw(selection.moment, this),
        });
        this.legend = new Legend(process, openCause);
        this.element = section("timeline", "Timeline",
            [flagBox(address, "changes", "Only what changes"), labelled("By", this.axisChooser)],
            el("div.chart", {}, this.canvas), this.legend.elements, hint(this.#explanation()));
    }

    /** Once the element is in the document. */
    start() {
        const chartKeys = ["axis", "changes"];
        this.address.follow(chartKeys, () => this.#draw());
        this.selection.follow(() => {
            const {moment} = this.selection;
            this.canvas.ariaValueNow = moment.index;
            this.canvas.ariaValueText = this.selection.describe();
            this.chart.draw();
            this.legend.draw(moment, this);
        }, chartKeys);
    }

    #explanation() {
        const {data, series} = this.process;
        return [
            "Click a snapshot, or use the arrow keys; with Shift, compare two. ",
            series.length > 0 && "The ticks on top are requested snapshots. ",
            !data.has.allStacks ? "Only the dots have stacks; between them the layers are a guess."
                : data.pauses.length > 0 ? "Where it is shaded, recording was off."
                : "Recording was on throughout.",
        ];
    }

    #draw() {
        this.axisChooser.value = this.address.index("axis", this.axes) ?? this.usualAxis;
        this.axis = this.axes[this.axisChooser.value];
        this.aboveLeast = this.address.flag("changes");
        this.moments = this.axis.moments.filter(moment => moment.hasStacks);
        this.positions = this.moments.map(moment => this.axis.position(moment));
        this.bands = bandsOf(this.process, this.moments, this.aboveLeast);
        const datasets = [...this.#lines(), ...this.#layers()];
        const highest = Math.max(...datasets.map(({data}) => Math.max(...data.map(({y}) => y))));
        this.chart = drawChart(this.canvas, {
            scale: this.axis, datasets: [...datasets, ...this.#residentLine()], highest,
            headroom: marksHeadroom,
            plugins: [{id: "marks", afterDatasetsDraw: chart => this.#drawMarks(chart)}],
        });
    }

    #layers() {
        const spread = !this.process.data.has.allStacks && !this.aboveLeast;
        const moments = spread ? this.axis.moments : this.moments;
        const positions = spread ? moments.map(at => this.axis.position(at)) : this.positions;
        const tops = moments.map(() => 0);
        return this.bands.map(({colour, values}, i) => ({
            data: (spread ? spreadOver(moments, this.moments, values) : values)
                .map((bytes, j) => ({x: positions[j], y: tops[j] += bytes})),
            backgroundColor: `${colour}d9`, borderWidth: 0, fill: i === 0 ? "origin" : "-1",
            pointRadius: values.length === 1 ? 4 : 0,
        }));
    }

    #lines() {
        const line = (bytesAt, style) => ({
            data: this.axis.moments.map(at => ({x: this.axis.position(at), y: bytesAt(at)})),
            borderColor: () => themeColour("text"), borderWidth: 1, ...style,
        });
        const {has, hasThreadStacks} = this.process.data;
        return this.aboveLeast ? [] : [
            !has.allStacks && line(at => at.bytes, {
                pointRadius: this.axis.moments.map(at => at.hasStacks ? 2.5 : 0),
                backgroundColor: () => themeColour("text"),
            }),
            hasThreadStacks && line(at => at.bytes + at.threadStacks, {borderDash: [4, 3]}),
        ].filter(Boolean);
    }

    #residentLine() {
        const data = this.axis.moments.filter(at => at.resident !== null)
            .map(at => ({x: this.axis.position(at), y: at.resident}));
        return data.length < 2 ? [] : [{
            data, yAxisID: "resident", order: -1, borderColor: () => themeColour("text"),
            borderWidth: 2, borderDash: [2, 3],
        }];
    }

    #drawMarks(chart) {
        const {data, series, peak} = this.process;
        chart.ctx.save();
        const marks = new Marks(chart, this.axis);
        marks.pauses(data.pauses);
        marks.requested(series);
        marks.peak(peak, data.has.exactPeak ? "peak" : "highest");
        marks.choice(this.selection);
        chart.ctx.restore();
    }

    /** The peak is often too narrow to click, so it counts as four pixels nearer than it is. */
    #nearest(event) {
        const distances = this.positions.map((position, i) =>
            Math.abs(this.chart.scales.x.getPixelForValue(position) - event.offsetX) -
            (this.moments[i] === this.process.peak ? 4 : 0));
        return this.moments[distances.indexOf(Math.min(...distances))];
    }

    /** A comparison made here runs from the earlier moment to the later. */
    #choose(moment, compare, gesture = null) {
        const {selection} = this;
        if (!compare) {
            selection.show(moment, null, gesture);
            return;
        }
        if (!selection.base || ![selection.base, selection.moment].includes(this.anchor)) {
            this.anchor = selection.base ?? selection.moment;
        }
        selection.show(...[moment, this.anchor].sort((a, b) => b.index - a.index), gesture);
    }

    #onKey(event) {
        const {moment, base} = this.selection;
        const moving = base && moment === this.anchor ? base : moment;
        const page = Math.ceil(this.moments.length / 10);
        const distance = {ArrowLeft: -1, ArrowRight: 1, PageDown: -page, PageUp: page,
                          Home: -Infinity, End: Infinity}[event.key];
        if (distance && !event.altKey) {
            const ahead = distance > 0 ? this.moments.filter(at => at.index > moving.index)
                : this.moments.filter(at => at.index < moving.index).reverse();
            this.#choose(ahead[Math.min(Math.abs(distance), ahead.length) - 1] ?? moving,
                event.shiftKey, "keys");
            event.preventDefault();
        } else if (event.key === "Escape") {
            this.selection.show(moment);
        }
    }
}
