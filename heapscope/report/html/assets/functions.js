// The table of functions, beside the details of one of them.

/** `{number, self, total}` for each function in the selection, by falling total. */
function functionRows(selection) {
    const rows = new Map();
    for (const stack of selection.stacks) {
        stack.places.forEach((place, level) => {
            const number = selection.process.functionOf(place);
            if (!rows.has(number)) {
                rows.set(number, {number, self: 0, total: 0, lastStack: null});
            }
            const row = rows.get(number);
            row.self += level === 0 ? stack.value : 0;
            row.total += row.lastStack === stack ? 0 : stack.value;
            row.lastStack = stack;
        });
    }
    return [...rows.values()].sort((a, b) => Math.abs(b.total) - Math.abs(a.total));
}

/** The keys that show a function's details, with the line at `place` marked if it is given. */
function viewOfFunction(number, place = null) {
    return {function: number, place};
}

class FunctionsPanel {
    constructor(selection, sources) {
        const {address, process} = selection;
        Object.assign(this, {selection, sources, address, process, functions: process.functions});
        this.table = new SortableTable("function-table", this.#columns(),
            {address, orderKey: "sort", usualOrder: "-Self", pageSize: 15});
        this.caption = el("p.caption");
        this.detail = el("div.detail", {id: "function-detail", tabindex: -1});
        this.element = section("functions", "Functions",
            searchBox(address, "filter", "Filter", viewOfFunction(null)),
            this.caption, el("div.split", {}, this.table.element, this.detail));
    }

    /** Once the element is in the document. */
    start() {
        const {selection} = this;
        selection.follow(() => {
            this.rows = functionRows(selection);
            this.sum = selection.total;
            this.element.classList.toggle("difference", selection.isDifference);
            fill(this.caption, selection.describe());
        });
        selection.follow(() => this.#filter(), ["filter"]);
        selection.follow(() => this.#drawDetail(), ["filter", "function", "place"]);
    }

    /** Takes the user to the details, if a function is chosen, and says whether one is. */
    revealChosen() {
        const isChosen = this.address.text("function") !== "";
        if (isChosen) {
            giveFocus(this.detail);
            this.#scrollToDetail();
        }
        return isChosen;
    }

    #scrollToDetail() {
        this.detail.scrollIntoView({block: "nearest"});
        this.detail.querySelector(".line.chosen")?.closest(".listing")
            .scrollIntoView({block: "nearest"});
    }

    /** The focus stays in the table, so that the user can go on down its rows. */
    #choose(number) {
        this.address.go(viewOfFunction(number));
        this.#scrollToDetail();
    }

    #columns() {
        const amount = (title, name) => [
            {title, kind: "number", key: row => Math.abs(row[name]),
             cell: row => this.selection.figure(row[name])},
            {title: "%", kind: "number percent optional",
             cell: row => formatPercent(row[name], this.sum)},
        ];
        return [
            {title: "Function", kind: "wide",
             key: ({number}) => this.functions[number].name.toLowerCase(),
             cell: ({number}) =>
                linkButton(placeLabel(this.functions[number]), () => this.#choose(number),
                    {"aria-current": number === this.detailed && "true"})},
            ...amount("Self", "self"), ...amount("Total", "total"),
        ];
    }

    #filter() {
        const matches = matchingPlaces(this.process, this.address.text("filter"));
        const found = new Set(matches?.map((is, place) => is && this.process.functionOf(place)));
        this.listed = matches ? this.rows.filter(row => found.has(row.number)) : this.rows;
        this.table.show(this.listed);
    }

    #drawDetail() {
        const {address, listed} = this;
        const wanted = address.index("function", this.functions);
        const chosen = this.rows.find(row => row.number === wanted);
        // A function that has nothing in what is now shown is chosen no longer.
        if (!chosen && address.text("function") !== "") {
            address.adjust(viewOfFunction(null));
            return;
        }
        this.detailed = (chosen ?? listed.reduce(
            (a, b) => Math.abs(b.self) > Math.abs(a.self) ? b : a, listed[0]))?.number;
        const place = address.index("place", this.process.data.places.line);
        fill(this.detail, this.detailed !== undefined && functionDetail(this.selection,
            this.detailed, place, this.sources, next => this.#choose(next)));
        this.detail.querySelectorAll(".listing").forEach(scrollToLeadingLine);
        this.table.draw();
    }
}
