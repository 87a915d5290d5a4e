// Finding the focused control again after the page has been drawn anew.

function controlName(node) {
    return node.dataset.key ?? node.textContent;
}

/** Plain data that names the focused control, by the nearest element that has an id. */
function focusMark() {
    const node = document.activeElement;
    const holder = node?.closest("[id]");
    return holder ? {id: holder.id, name: node === holder ? null : controlName(node)} : null;
}

/** If the control is gone, its holder takes the focus, so that Tab goes on from the same place. */
function restoreFocus(mark) {
    const holder = mark && document.getElementById(mark.id);
    if (holder) {
        const controls = [...holder.querySelectorAll("a, button, summary, [tabindex]")];
        giveFocus(controls.find(node => controlName(node) === mark.name) ?? holder);
    }
}

function giveFocus(node) {
    if (node.tabIndex < 0) {
        node.tabIndex = -1;
    }
    node.closest("details:not([open])")?.toggleAttribute("open", node.localName !== "summary");
    node.focus({preventScroll: true});
}

/** Where the user is in the page. */
function bookmark() {
    return {scroll: scrollY, focus: focusMark()};
}

function returnTo({scroll, focus}) {
    restoreFocus(focus);
    scrollTo(0, scroll);
}
