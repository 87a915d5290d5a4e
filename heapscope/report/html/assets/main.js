// The header, the theme, and navigation between the overview and the processes.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

class Page {
    #entry;
    #overviewBookmark = null;

    constructor(run) {
        this.run = run;
        this.address = new Address(dataFingerprint(), saved => this.update(saved));
        this.title = el("h1");
        this.main = el("main", {id: "main"});
        this.chooser = run.processes.length > 1 && select("process",
            [["all", allProcesses(run)], ...run.processes.map(({number, name}) => [number, name])],
            process => this.address.goAfresh({process}));
        const theme = button("Light / dark",
            () => this.address.adjust({theme: this.#theme === "dark" ? "light" : "dark"}),
            {id: "theme"});
        systemIsDark.addEventListener("change", () => this.#paint());
        document.body.prepend(
            el("header", {}, el("span.brand", {}, "heapscope"), this.title, el("div.controls", {},
                this.chooser && labelled("Process", this.chooser), theme)),
            this.main);
    }

    get #theme() {
        return ["light", "dark"].find(name => name === this.address.text("theme")) ??
            (systemIsDark.matches ? "dark" : "light");
    }

    #paint() {
        if (document.documentElement.dataset.theme !== this.#theme) {
            document.documentElement.dataset.theme = this.#theme;
            Object.values(Chart.instances).forEach(chart => chart.update());
        }
    }

    /** The process that the address names, or null for the overview. */
    get #wanted() {
        const {processes} = this.run;
        if (this.chooser && this.address.text("process") === "all") {
            return null;
        }
        return processes[this.address.index("process", processes)] ?? soleSubject(processes);
    }

    /** `saved` is the bookmark of a view that the user comes back to. */
    update(saved) {
        this.#paint();
        if (this.#wanted !== this.#entry) {
            this.#replaceView(saved).catch(showPlainText);
        } else if (saved) {
            // By then the parts of the view have followed the address.
            queueMicrotask(() => returnTo(saved));
        }
    }

    async #replaceView(saved) {
        const {run, address, main} = this;
        const isFirst = this.#entry === undefined;
        if (this.#entry === null) {
            this.#overviewBookmark = bookmark();
        }
        const entry = this.#entry = this.#wanted;
        address.dropFollowers();
        main.ariaBusy = true;
        const process = await (entry && loadProcess(entry.number));
        if (entry !== this.#entry) {
            return;
        }
        address.dropFollowers();
        Object.values(Chart.instances).forEach(chart => chart.destroy());
        const {command} = entry ?? run.processes.find(other => !isIdleHelper(other)) ??
            run.processes[0];
        fill(this.title, command).title = command;
        if (this.chooser) {
            this.chooser.value = entry?.number ?? "all";
        }
        const explorer = entry ? showProcess(main, run, address, entry, process)
            : showRun(main, run, address);
        const isChoosing = document.activeElement === this.chooser;
        const place = saved ?? (entry || isChoosing ? null : this.#overviewBookmark);
        if (place) {
            returnTo(place);
        } else if (!explorer?.functions.revealChosen() && !isFirst) {
            returnTo({scroll: 0, focus: isChoosing ? null : {id: main.id}});
        }
        main.ariaBusy = false;
    }
}

function showPlainText(error) {
    fill(document.getElementById("plain-reason"),
        `This browser cannot show the page (${error}), so this is the report as text.`);
    document.getElementById("plain").hidden = false;
    throw error;
}

async function start() {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    const run = await unpack("run");
    run.sources = new Sources(run);
    numberNamesakes(run.processes).forEach((entry, number) => entry.number = number);
    new Page(run).update(history.state);
}

start().catch(showPlainText);
