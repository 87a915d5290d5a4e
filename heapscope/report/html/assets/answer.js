// What the page opens on: the verdict, the peak and the lines to look at.

function card(id, label, value, note, tone = "plain") {
    return el(`div.card.${tone}`, {id},
        el("div.card-label", {}, label), el("div.card-value", {}, value),
        el("div.card-note", {}, note));
}

/** The verdict, unless it is "steady" while the resident size rises. */
function overallVerdict({verdict, residentVerdict}) {
    return verdict === "steady" ? residentVerdict ?? verdict : verdict;
}

/** `growing by 4 B a step` and `over 100 steps` */
function splitVerdict({verdict, verdictText, residentVerdict}) {
    if (verdict === "steady" && residentVerdict) {
        return [`resident size ${residentVerdict === "growing" ? "grows" : "may be growing"}`,
                `heap, mappings and stacks are ${verdictText}`];
    }
    return /^(.*?)(?:,? (?=over |after )|: |$)(.*)$/s.exec(verdictText).slice(1);
}

function verdictCard(answer, processName) {
    const [headline, note] = splitVerdict(answer);
    return card("verdict", "Growth", capitalized(headline),
        note + (processName ? `, in ${processName}` : ""), overallVerdict(answer));
}

function sizeCard(id, label, bytes, note) {
    return card(id, label, bytes === null ? "Unknown" : formatSize(bytes), note);
}

/** What --thread and --ignore left out of all that the page shows. */
function filtersNote({filters}, answer) {
    const amount = answer?.ignored &&
        ` Ignored: ${answer.ignored}; ${formatSize(answer.ignoredBytes)} at the peak.`;
    return filters.length > 0 && el("p.filters", {id: "filters"}, filters.join(" "), amount);
}

/** One line may be listed for several kinds of memory, which its tag tells apart. */
function withPlacesToldApart(sites) {
    const shown = new Map();
    for (const kind of new Set(sites.map(site => site.kind))) {
        const alike = sites.filter(site => site.kind === kind);
        toldApart(alike.map(site => site.place)).forEach((place, i) => shown.set(alike[i], place));
    }
    return sites.map(site => ({...site, shown: shown.get(site)}));
}

function causeLabel({shown, via}) {
    return el("span.cause", {}, placeLabel(shown),
        via && [" ", el("span.via", {title: via}, `via ${via}`)]);
}

function callerList(words, places, more = 0) {
    return el("div.callers", {},
        places.map(caller => el("div", {}, words, placeLabel(caller))),
        more > 0 && el("div", {}, `… ${plural(more, "more caller")}`));
}

/** `open(site)` leads from a cause to its details. */
function guiltyLines(answer, sources, {open, largestNote}) {
    // Only the heap has details to lead to.
    const title = site => open && (site.kind ?? "heap") === "heap"
        ? linkButton(causeLabel(site), () => open(site)) : causeLabel(site);
    const code = ({place}) => {
        const text = sources.text(place.file, place.line)?.trim();
        return Boolean(text) && [el("code.quote", {title: text}, text), sources.caveat(place.file)];
    };

    const growing = site => el("li", {},
        el("div.site-head", {}, title(site), sparkline(site.trend.map((y, x) => [x, y]))),
        el("div.rate", {}, site.rate),
        el("div.pattern", {}, `${site.pattern}; reaches ${formatSize(Math.round(site.bytes))}`),
        site.remarks.map(remark => el("div.pattern", {}, remark)),
        site.heldBy.map(line => el("div.held-by", {}, withCode(line))),
        code(site), callerList("from ", site.callers, site.moreCallers));
    const largest = site => el("li", {},
        el("div.site-head", {}, title(site), el("span.amount", {}, formatSize(site.bytes), " ",
            el("span.muted.share", {}, formatPercent(site.bytes, answer.stackBytes)))),
        shareBar(site.bytes, answer.stackBytes),
        code(site) || callerList("e.g. from ", site.callers.slice(0, 1)));

    const shownAtFirst = 2;
    const causes = withPlacesToldApart(answer.growing);
    const rest = causes.slice(shownAtFirst);
    const unlisted = answer.growingCauses - answer.growing.length;
    return el("div.guilty", {},
        answer.growing.length > 0 && section("growing",
            {growing: "What grows", undecided: "What may be growing",
             steady: "What rises without growing the heap"}[answer.verdict], [],
            el("ol.sites", {}, causes.slice(0, shownAtFirst).map(growing)),
            rest.length > 0 && el("details", {},
                el("summary", {}, plural(rest.length, "more cause")),
                el("ol.sites", {}, rest.map(growing)),
                unlisted > 0 &&
                    hint(`heapscope growth --top N lists ${formatCount(unlisted)} more.`)),
            answer.missingHolders && hint(withCode(answer.missingHolders)),
            answer.series === null && hint(["Judged by time, so start-up and caches that fill " +
                "count as growth. A snapshot in each step gives bytes a step.",
                answer.snapshotOption && [" Try ", el("code", {}, answer.snapshotOption), "."]])),
        answer.largest.length > 0 && section("largest", "Largest at the peak", [],
            el("ol.sites", {}, withPlacesToldApart(answer.largest).map(largest)),
            largestNote && hint(largestNote)));
}

function attachNote(entries) {
    return entries.some(entry => entry.attached) && el("p.notice", {id: "attached"},
        "Recording began with an attach. The size of the heap from before that is unknown, and " +
        "the sizes and curves of the heap leave it out. The verdict allows for its frees.");
}

function warningsOf(entry) {
    const warnings = entry.ending === "incomplete"
        ? ["The profile is incomplete: the process was killed or is still running, or the file " +
           "was cut off. All figures are of the part that was saved.", ...entry.warnings]
        : entry.warnings;
    return warnings.map(text => el("p.warning", {}, capitalized(text)));
}
