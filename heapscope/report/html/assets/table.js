// A table that sorts by any column and shows a page of rows at first.

class SortableTable {
    #rows = [];
    #limit;

    /**
     * A column is `{title, key(row), cell(row), kind}`. Without a key it does not sort. The kind
     * is its cells' classes; a `number` sorts from the largest down. The address has the order
     * under `orderKey`, as a column's title, with a minus in front if it is descending.
     */
    constructor(id, columns, {address, orderKey, usualOrder, pageSize}) {
        Object.assign(this, {columns, address, orderKey, usualOrder, pageSize});
        this.#limit = pageSize;
        this.headings = columns.map(column => el("th", {scope: "col", class: column.kind},
            column.key ? linkButton(column.title, () => this.#sort(column)) : column.title));
        this.body = el("tbody");
        this.count = el("span");
        this.more = linkButton("Show more", () => {
            const shown = this.#limit;
            this.#limit *= 3;
            this.draw();
            giveFocus(this.body.rows[shown].querySelector("a, button"));
        });
        this.element = el("div", {},
            el("table", {id}, el("thead", {}, el("tr", {}, this.headings)), this.body),
            hint(this.count, " ", this.more));
        address.follow([orderKey], () => this.draw());
    }

    show(rows) {
        this.#rows = rows;
        this.#limit = this.pageSize;
        this.draw();
    }

    #parseOrder(text) {
        const column = this.columns.find(({key, title}) => key && title === text.replace(/^-/, ""));
        return column && {column, descending: text.startsWith("-")};
    }

    get #order() {
        return this.#parseOrder(this.address.text(this.orderKey)) ??
            this.#parseOrder(this.usualOrder);
    }

    #sort(column) {
        const descending = column === this.#order.column
            ? !this.#order.descending : column.kind.includes("number");
        this.address.adjust({[this.orderKey]: (descending ? "-" : "") + column.title});
    }

    draw() {
        const {column: sorted, descending} = this.#order;
        const sign = descending ? -1 : 1;
        const shown = this.#rows.map(row => [sorted.key(row), row])
            .sort(([a], [b]) => sign * ((a > b) - (a < b)))
            .slice(0, this.#limit);
        this.headings.forEach(heading => heading.removeAttribute("aria-sort"));
        this.headings[this.columns.indexOf(sorted)].ariaSort =
            descending ? "descending" : "ascending";
        fill(this.body, shown.map(([, row]) => el("tr", {},
            this.columns.map(column => el("td", {class: column.kind}, column.cell(row))))));
        this.more.hidden = shown.length === this.#rows.length;
        fill(this.count, this.more.hidden ? shown.length === 0 && "Nothing to list."
            : `${formatCount(shown.length)} of ${formatCount(this.#rows.length)}.`);
    }
}
