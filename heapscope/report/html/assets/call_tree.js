// Stacks merged by function. A node finds its children only when asked, as most are never drawn.

class CallNode {
    /** The sum, and the sum without signs, in which a rise and a fall do not cancel. */
    value = 0;
    weight = 0;
    stacks = [];
    #children = null;

    /** `path` has the numbers of the functions from the root down to here, as in `4.0.17`. */
    constructor(tree, parent = null, number = null) {
        Object.assign(this, {tree, parent, number, depth: parent ? parent.depth + 1 : 0});
        this.path = parent?.parent ? `${parent.path}.${number}` : `${number ?? ""}`;
    }

    static rootOf(selection, inverted) {
        const root = new CallNode({code: selection.code, inverted});
        selection.stacks.forEach(stack => stack.value !== 0 && root.add(stack));
        return root;
    }

    add(stack) {
        this.stacks.push(stack);
        this.value += stack.value;
        this.weight += Math.abs(stack.value);
    }

    /** The place of `stack` in this node, or `below` levels down; undefined beyond its end. */
    placeIn({places}, below = 0) {
        const depth = this.depth + below;
        return places[this.tree.inverted ? depth - 1 : places.length - depth];
    }

    /** The widest first. */
    get children() {
        if (!this.#children) {
            const byFunction = new Map();
            for (const stack of this.stacks) {
                const number = this.tree.code.functionOf(this.placeIn(stack, 1));
                if (number !== undefined && !byFunction.has(number)) {
                    byFunction.set(number, new CallNode(this.tree, this, number));
                }
                byFunction.get(number)?.add(stack);
            }
            this.#children = [...byFunction.values()].sort((a, b) => b.weight - a.weight);
        }
        return this.#children;
    }

    /** From the root down to this node. */
    get lineage() {
        return this.parent ? [...this.parent.lineage, this] : [this];
    }

    /** The node at `path`, or at as much of it as this tree has. */
    descend(path) {
        let node = this;
        for (const step of path.split(".")) {
            const child = node.children.find(({number}) => `${number}` === step);
            if (!child) {
                break;
            }
            node = child;
        }
        return node;
    }
}
