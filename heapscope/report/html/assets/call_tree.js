// Stacks merged by function. A node finds its children only when asked, as most are never drawn.

class CallNode {
    /** The sum, and the sum without signs, in which a rise and a fall do not cancel. */
    value = 0;
    weight = 0;
    stacks = [];
    #children = null;

    /** `functionAt(stack, depth)` is undefined beyond the stack's end. */
    constructor(functionAt, parent = null, number = null) {
        Object.assign(this, {functionAt, parent, number, depth: parent ? parent.depth + 1 : 0});
    }

    static rootOf(selection, inverted) {
        const root = new CallNode(({places}, depth) =>
            selection.process.functionOf(places[inverted ? depth : places.length - 1 - depth]));
        selection.stacks.forEach(stack => root.add(stack));
        return root;
    }

    add(stack) {
        this.stacks.push(stack);
        this.value += stack.value;
        this.weight += Math.abs(stack.value);
    }

    /** The widest first. */
    get children() {
        if (!this.#children) {
            const byFunction = new Map();
            for (const stack of this.stacks) {
                const number = this.functionAt(stack, this.depth);
                if (number !== undefined && !byFunction.has(number)) {
                    byFunction.set(number, new CallNode(this.functionAt, this, number));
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

    /** The node with the same calls as `other` of another tree, or as much of them as there is. */
    counterpartOf(other) {
        let node = this;
        for (const {number} of other.lineage.slice(1)) {
            const child = node.children.find(candidate => candidate.number === number);
            if (!child) {
                break;
            }
            node = child;
        }
        return node;
    }
}
