// A table that sorts by any column and shows a page of rows at first.

class SortableTable {
    #rows = [];
    #limit;

    /**
     * A column is `{title, key(row), cell(row), kind}`. Without a key it does not sort. The kind
     * is its cells' classes; a `number` sorts from the largest down.
     */
    constructor(id, columns, {sortBy, descending, pageSize}) {
        Object.assign(this, {columns, sortBy, descending, pageSize});
        this.#limit = pageSize;
        this.headings = columns.map((column, i) => el("th", {scope: "col", class: column.kind},
            column.key ? linkButton(column.title, () => this.#sort(i)) : column.title));
        this.body = el("tbody");
        this.count = el("span");
        this.more = linkButton("Show more", () => {
            this.#limit *= 3;
            this.#draw();
        });
        this.element = el("div", {},
            el("table", {id}, el("thead", {}, el("tr", {}, this.headings)), this.body),
            hint(this.count, " ", this.more));
    }

    show(rows) {
        this.#rows = rows;
        this.#limit = this.pageSize;
        this.#draw();
    }

    #sort(column) {
        this.descending = column === this.sortBy
            ? !this.descending : this.columns[column].kind.includes("number");
        this.sortBy = column;
        this.#draw();
    }

    #draw() {
        const {key} = this.columns[this.sortBy];
        const sign = this.descending ? -1 : 1;
        const shown = this.#rows.map(row => [key(row), row])
            .sort(([a], [b]) => sign * ((a > b) - (a < b)))
            .slice(0, this.#limit);
        this.headings.forEach(heading => heading.removeAttribute("aria-sort"));
        this.headings[this.sortBy].ariaSort = this.descending ? "descending" : "ascending";
        fill(this.body, shown.map(([, row]) => el("tr", {},
            this.columns.map(column => el("td", {class: column.kind}, column.cell(row))))));
        this.more.hidden = shown.length === this.#rows.length;
        fill(this.count, this.more.hidden ? shown.length === 0 && "Nothing to list."
            : `${formatCount(shown.length)} of ${formatCount(this.#rows.length)}.`);
    }
}
