// The header, the theme, and the way between the overview and the processes.

function setTheme(dark) {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    Object.values(Chart.instances).forEach(chart => chart.update());
}

function themeButton() {
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", () => setTheme(system.matches));
    setTheme(system.matches);
    return button("Light / dark",
        () => setTheme(document.documentElement.dataset.theme !== "dark"), {id: "theme"});
}

class Page {
    constructor(run) {
        this.run = run;
        this.title = el("h1");
        this.main = el("main");
        this.chooser = run.processes.length > 1 && select("process",
            [["", `All ${formatCount(run.processes.length)} processes`],
             ...run.processes.map(({number, name}) => [number, name])],
            number => location.hash = number && `process=${number}`);
        document.body.prepend(
            el("header", {}, el("span.brand", {}, "heapscope"), this.title, el("div.controls", {},
                this.chooser && labelled("Process", this.chooser), themeButton())),
            this.main);
    }

    /** The process that the address names; nothing for the overview. */
    #wanted() {
        const {processes} = this.run;
        return processes[processes.length === 1 ? 0 : /^#process=(\d+)$/.exec(location.hash)?.[1]];
    }

    async show() {
        this.main.ariaBusy = true;
        const entry = this.#wanted();
        const data = entry && await unpack(`process-${entry.number}`);
        if (entry !== this.#wanted()) {
            return;
        }
        Object.values(Chart.instances).forEach(chart => chart.destroy());
        const {command} = entry ?? this.run.processes[0];
        fill(this.title, command).title = command;
        if (this.chooser) {
            this.chooser.value = entry?.number ?? "";
        }
        if (entry) {
            showProcess(this.main, this.run, entry, data);
        } else {
            showRun(this.main, this.run);
        }
        this.main.ariaBusy = false;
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
    run.processes.forEach((entry, number) => entry.number = number);
    const page = new Page(run);
    addEventListener("hashchange", () => page.show().then(() => scrollTo(0, 0), showPlainText));
    await page.show();
}

start().catch(showPlainText);
