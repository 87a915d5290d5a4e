// The flame graph, with its root on top. In a comparison, a frame is as wide as its changes.

const frameHeight = 22;
const narrowestFrame = 3;

function hashOf(text) {
    let hash = 7;
    for (let i = 0; i < text.length; ++i) {
        hash = (hash * 31 + text.charCodeAt(i)) % 9973;
    }
    return hash;
}

/** The functions of one file, class or library have like hues. */
function hueOf(fn) {
    const family = fn.file || fn.name.split("::").slice(0, -1).join() || fn.library;
    return [215, 30, 160, 262, 45, 195, 15, 110][hashOf(family) % 8] + hashOf(fn.name) % 33 - 16;
}

class FlameGraph {
    #inverted = false;
    #matches = null;
    #elements = new Map();

    constructor(selection, openFunction) {
        Object.assign(this, {selection, openFunction, functions: selection.process.functions});
        this.search = searchBox("flame-search", "Search", query => this.find(query));
        this.reset = button("Reset zoom", () => this.#zoomTo(this.root), {id: "flame-reset"});
        this.caption = el("p.caption", {"aria-live": "polite"});
        this.found = el("span.found");
        this.graph = el("div.flames", {onkeydown: event => this.#onKey(event)});
        this.status = el("p.status");
        this.element = section("flame", "Flame graph", [
            checkbox("invert", "Invert", checked => {
                this.#inverted = checked;
                this.zoomed = null;
                this.#rebuild();
            }),
            checkbox("library", "Library frames", withLibrary => selection.set({withLibrary})),
            this.search, this.reset,
        ], picker(selection), this.caption,
        el("div.flame-window", {onmouseleave: () => this.#describe(this.zoomed)}, this.graph),
        this.status);
    }

    /** Once the element is in the document. */
    start() {
        this.selection.follow(() => this.#rebuild());
        let width = this.graph.clientWidth;
        new ResizeObserver(() => {
            if (Math.abs(this.graph.clientWidth - width) > 50) {
                width = this.graph.clientWidth;
                requestAnimationFrame(() => this.#draw());
            }
        }).observe(this.graph);
    }

    find(query) {
        this.search.value = query;
        this.#matches = query.trim() ? this.functions.map(matcher(query)) : null;
        this.#draw();
    }

    #rebuild() {
        const {selection} = this;
        this.root = CallNode.rootOf(selection, this.#inverted);
        this.zoomed = this.zoomed ? this.root.counterpartOf(this.zoomed) : this.root;
        fill(this.caption, `${selection.describe()}: `,
            el("strong", {}, selection.figure(this.root.value)),
            selection.isDifference && el("span.key", {},
                swatch("hsl(4 var(--strong))"), "grew", swatch("hsl(215 var(--strong))"), "shrank"),
            this.found);
        this.#draw();
    }

    #draw() {
        this.#elements.clear();
        this.graphWidth = Math.max(this.graph.clientWidth, 300);
        this.zoomed.lineage.slice(0, -1).forEach(node => this.#addFrame(node, 0, 1, ".ancestor"));
        this.#addFrames(this.zoomed, 0, narrowestFrame / this.graphWidth);
        const depth = [...this.#elements.keys()].reduce((most, at) => Math.max(most, at.depth), 0);
        this.graph.style.height = `${(depth + 1) * frameHeight}px`;
        this.graph.classList.toggle("searching", this.#matches !== null);
        fill(this.graph, [...this.#elements.values()]);
        this.#elements.get(this.zoomed).tabIndex = 0;
        this.reset.disabled = this.zoomed === this.root;
        fill(this.found, this.#matches && this.#describeMatches());
        this.#describe(this.zoomed);
    }

    #addFrames(node, left, narrowest) {
        const share = ({weight}) => this.zoomed.weight ? weight / this.zoomed.weight : 1;
        this.#addFrame(node, left, share(node), "");
        for (const child of node.children.filter(wide => share(wide) >= narrowest)) {
            this.#addFrames(child, left, narrowest);
            left += share(child);
        }
    }

    #addFrame(node, left, width, kind) {
        const name = this.#nameOf(node);
        const amount = this.selection.format(node.value);
        const pixels = width * this.graphWidth;
        const match = this.#matches?.[node.number] ? ".match" : "";
        this.#elements.set(node, el(`button.frame${kind}${match}`, {
            type: "button", tabindex: -1,
            "aria-label": `${name}: ${amount}`,
            style: `left:${100 * left}%;width:${100 * width}%;top:${node.depth * frameHeight}px;` +
                `--colour:${this.#colourOf(node)}`,
            onclick: () => this.#zoomTo(node),
            onmouseenter: () => this.#describe(node),
            onfocus: () => this.#describe(this.focused = node),
        }, pixels > 36 && el("span", {}, name,
            pixels > 7 * name.length + 80 && el("small", {}, amount))));
    }

    #nameOf(node) {
        return node.parent ? this.functions[node.number].name : "all";
    }

    /** A change is strong where it was allocated, and pale in the callers. */
    #colourOf(node) {
        if (this.selection.isDifference && node.value !== 0) {
            const allocates = this.#inverted ? node.depth === 1
                : node.children.reduce((sum, child) => sum + child.weight, 0) < node.weight / 2;
            const strength = allocates ? "strong" : "soft";
            return `hsl(${node.value > 0 ? 4 : 215} var(--${strength}))`;
        }
        const fn = this.functions[node.number];
        return !fn?.full || this.selection.isDifference ? "var(--neutral)"
            : `hsl(${hueOf(fn)} var(--soft))`;
    }

    #describeMatches() {
        const {process} = this.selection;
        const matched = this.root.stacks.filter(
            ({places}) => places.some(place => this.#matches[process.functionOf(place)]));
        const sum = matched.reduce((all, stack) => all + stack.value, 0);
        return matched.length === 0 ? "No match" : `Matches: ${this.#withShare(sum)}`;
    }

    #withShare(value) {
        return this.selection.format(value) +
            (this.selection.isDifference ? "" : ` (${formatPercent(value, this.root.value)})`);
    }

    #describe(node) {
        if (!node.parent) {
            fill(this.status, node.weight === 0
                ? this.selection.isDifference ? "No stack changed." : "There is nothing here."
                : "Click a frame, or use the arrow keys and Enter, to zoom in.");
            return;
        }
        const fn = this.functions[node.number];
        fill(this.status, el("strong", {}, this.#withShare(node.value)),
            placeLabel(fn),
            node === this.zoomed &&
                linkButton("Callers and source", () => this.openFunction(node.number)));
    }

    #zoomTo(node) {
        this.zoomed = node;
        this.#draw();
        this.#elements.get(node).focus({preventScroll: true});
    }

    #onKey(event) {
        const node = this.focused;
        const row = [...this.#elements.keys()].filter(other => other.depth === node.depth);
        const targets = {
            ArrowUp: node.parent,
            ArrowDown: node.children.find(child => this.#elements.has(child)),
            ArrowLeft: row[row.indexOf(node) - 1],
            ArrowRight: row[row.indexOf(node) + 1],
        };
        if (event.key === "Escape") {
            this.#zoomTo(this.root);
        } else if (event.key in targets && !event.altKey) {
            this.#elements.get(targets[event.key])?.focus();
            event.preventDefault();
        }
    }
}
