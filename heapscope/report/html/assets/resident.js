// What the process holds beside its heap: mappings, threads' stacks and the resident size's parts.

function outsideHeapPanels({outsideHeap}, note) {
    const callers = (site, open) => site.callers.length > 0 && el("details", {open: open && ""},
        el("summary", {}, "Callers"), callerList("from ", site.callers, site.moreCallers));
    const panel = ({id, title, bytes, largest}) => section(id, `${title}: ${formatSize(bytes)}`, [],
        el("ol.sites", {}, withPlacesToldApart(largest).map((site, i) => el("li", {},
            el("div.site-head", {}, causeLabel(site),
                el("span.amount", {}, formatSize(site.bytes))),
            shareBar(site.bytes, bytes), callers(site, i === 0)))),
        hint(`Outside the heap, and in none of its figures. ${note}`));
    return el("div.guilty", {}, outsideHeap.filter(({largest}) => largest.length > 0).map(panel));
}

/** The lines of the text report, whose indentation shows what belongs to what. */
function residentGrowthPanel({residentGrowth}) {
    const [headline, ...lines] = residentGrowth.trimEnd().split("\n");
    return Boolean(headline) && section("resident-growth", "The resident size rises", [],
        el("p.rate", {}, capitalized(headline.replace(/^[^:]*: /, ""))),
        lines.map(line => el("p.remark", {style: `margin-left:${line.search(/\S/) - 2}ch`},
            withCode(line.trim()))));
}

function plainTable(id, columns, rows) {
    return el("table", {id},
        el("thead", {}, el("tr", {},
            columns.map(({title, kind}) => el("th", {scope: "col", class: kind}, title)))),
        el("tbody", {}, rows.map(row => el("tr", {},
            columns.map(({kind, cell}) => el("td", {class: kind}, cell(row)))))));
}

function residentPartsTable({parts, bytes}) {
    return plainTable("resident-parts", [
        {title: "Part", kind: "wide", cell: ({name, meaning, isDetail}) =>
            el(isDetail ? "span.place.indented" : "span.place", {},
                el("span.name", {}, name), " ", el("span.where", {title: meaning}, meaning))},
        {title: "Resident", kind: "number", cell: part =>
            el(part.isDetail ? "span.muted" : "span", {}, formatSize(part.bytes))},
        {title: "", kind: "share-bar optional", cell: part =>
            !part.isDetail && shareBar(part.bytes, bytes)},
    ], parts);
}

function residentSitesTable({sites}) {
    const size = (title, name) => ({title, kind: "number", cell: site => formatSize(site[name])});
    return plainTable("resident-sites", [
        {title: "Line", kind: "wide", cell: site =>
            [causeLabel(site), el("span.tag", {}, site.kind)]},
        size("Asked for", "bytes"), size("Resident", "resident"),
        ...sites.some(({pinned}) => pinned > 0) ? [size("Pinned", "pinned")] : [],
    ], withPlacesToldApart(sites));
}

function residentPanel({resident}, processName) {
    return resident && section("resident", "Resident size", [],
        el("p.caption", {}, processName && `${processName}: `, resident.headline),
        resident.explanations.map(text => el("p.caption", {}, withCode(text))),
        el("div.split", {}, resident.parts.length > 0 && residentPartsTable(resident),
            resident.sites.length > 0 && residentSitesTable(resident)),
        resident.footnotes.map(text => hint(withCode(text))));
}
