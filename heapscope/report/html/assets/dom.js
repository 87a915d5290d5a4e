// Building elements. Strings only ever become text nodes, so a profile's text is never markup.

/** `el("td.number", {title, onclick}, ...children)`. Null and false are skipped everywhere. */
function el(selector, attributes = {}, ...children) {
    const [tag, ...classes] = selector.split(".");
    const node = ["svg", "polyline"].includes(tag)
        ? document.createElementNS("http://www.w3.org/2000/svg", tag)
        : document.createElement(tag);
    node.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") {
            node.addEventListener(name.slice("on".length), value);
        } else if (isPresent(value)) {
            node.setAttribute(name, value);
        }
    }
    return fill(node, children);
}

function isPresent(value) {
    return value !== null && value !== undefined && value !== false;
}

/** Replaces the children. If one of them had the focus, its successor gets it. */
function fill(node, ...children) {
    const mark = node.contains(document.activeElement) ? focusMark() : null;
    node.replaceChildren(...children.flat(Infinity).filter(isPresent));
    restoreFocus(mark);
    return node;
}

function button(label, onclick, attributes = {}) {
    return el("button", {type: "button", onclick, ...attributes}, label);
}

function linkButton(label, onclick, attributes = {}) {
    return el("button.link", {type: "button", onclick, ...attributes}, label);
}

/** `choices` are pairs of value and label. */
function select(id, choices, onchange) {
    const options = numberNamesakes(choices.map(([value, name]) => ({value, name})));
    return el("select", {id, onchange: event => onchange(event.target.value)},
        options.map(({value, name}) => el("option", {value}, name)));
}

function labelled(label, control) {
    return el("label", {}, el("span", {}, label), control);
}

function section(id, title, controls, ...content) {
    return el("section.panel", {id, "aria-label": title},
        el("div.panel-head", {}, el("h2", {}, title), el("div.controls", {}, controls)), content);
}

function hint(...content) {
    return el("p.hint", {}, content);
}

/** A sentence of the text reports, in which commands stand between backticks. */
function withCode(text) {
    return text.split("`").map((part, i) => i % 2 ? el("code", {}, part) : part);
}

/** A small curve through pairs of x and y, stretched over its own range. */
function sparkline(points) {
    const scale = (axis, size) => {
        const values = points.map(point => point[axis]);
        const least = Math.min(...values);
        const range = Math.max(...values) - least;
        return values.map(value => range ? size * (value - least) / range : size / 2);
    };
    const heights = scale(1, 24);
    return el("svg.sparkline", {viewBox: "-2 -2 100 28", "aria-hidden": "true"},
        el("polyline", {points: scale(0, 96).map((x, i) => `${x},${24 - heights[i]}`).join(" ")}));
}

function shareBar(part, whole) {
    const width = whole ? 100 * Math.min(1, Math.abs(part / whole)) : 0;
    return el("span.bar", {"aria-hidden": "true"}, el("span", {style: `width:${width}%`}));
}

function themeColour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
