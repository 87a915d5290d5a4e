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

class FunctionsPanel {
    #chosen = null;
    #query = "";

    constructor(selection, sources) {
        Object.assign(this, {selection, sources, functions: selection.process.functions});
        this.table = new SortableTable("function-table", this.#columns(),
            {sortBy: 1, descending: true, pageSize: 15});
        this.caption = el("p.caption");
        this.detail = el("div.detail", {id: "function-detail", tabindex: -1});
        const filter = searchBox("function-filter", "Filter", query => {
            this.#query = query;
            this.#drawTable();
        });
        this.element = section("functions", "Functions", filter, this.caption,
            el("div.split", {}, this.table.element, this.detail));
        selection.follow(() => {
            this.rows = functionRows(selection);
            this.sum = selection.total;
            this.element.classList.toggle("difference", selection.isDifference);
            fill(this.caption, selection.describe());
            this.#drawTable();
            this.#drawDetail();
        });
    }

    open(number) {
        this.#chosen = number;
        this.#drawDetail();
        this.detail.focus({preventScroll: true});
        this.detail.scrollIntoView({block: "nearest"});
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
                linkButton(placeLabel(this.functions[number]), () => this.open(number))},
            ...amount("Self", "self"), ...amount("Total", "total"),
        ];
    }

    #drawTable() {
        const matches = matcher(this.#query);
        this.table.show(
            this.#query ? this.rows.filter(row => matches(this.functions[row.number])) : this.rows);
    }

    #drawDetail() {
        const largest = this.rows.reduce(
            (a, b) => Math.abs(b.self) > Math.abs(a.self) ? b : a, this.rows[0]);
        const number = this.#chosen ?? largest?.number;
        fill(this.detail, number !== undefined &&
            functionDetail(this.selection, number, this.sources, next => this.open(next)));
    }
}
