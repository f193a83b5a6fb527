// Draws the figure in each chart's data-figure, in the colours of the current theme.
(() => {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.hidden = true;
  const colour = (name) => {
    probe.style.color = `var(${name})`;
    return getComputedStyle(probe).color;
  };
  const themed = (key, value) =>
    typeof value === "string" && /^--[a-z0-9-]+$/.test(value) ? colour(value) : value;

  // Plotly never wraps a tooltip, so its text is broken into lines that fit a phone.
  const TOOLTIP_WIDTH = 230;
  const ruler = document.createElement("canvas").getContext("2d");
  const wrapped = (text) => {
    const lines = [""];
    for (const word of text.split(/(?<=[ ，：；])/)) {
      const longer = lines.at(-1) + word;
      if (lines.at(-1) && ruler.measureText(longer).width > TOOLTIP_WIDTH) lines.push(word);
      else lines[lines.length - 1] = longer;
    }
    return lines.join("<br>");
  };

  const daysOf = (data) => [...new Set(data.flatMap((trace) => trace.x))].sort();

  // As many dates as fit, and one a day at most: plotly would mark a short period by the hour.
  const DAY = 86_400_000;
  const dateTicks = (days, width) => {
    const nticks = Math.ceil(width / 95);
    const span = Date.parse(days.at(-1)) - Date.parse(days[0]);
    return span < nticks * DAY ? { dtick: DAY } : { nticks };
  };

  // The keys move the tooltip along a chart of days, starting from its last.
  const followKeys = (chart) => {
    const days = daysOf(chart.data);
    const last = days.length - 1;
    const leap = Math.ceil(days.length / 12);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -last, End: last };
    let at = last;
    const show = () => Plotly.Fx.hover(chart, { xval: Date.parse(days[at]) });
    chart.tabIndex = 0;
    chart.onfocus = () => chart.matches(":focus-visible") && show();
    chart.onblur = () => Plotly.Fx.unhover(chart);
    chart.onkeydown = (event) => {
      if (!(event.key in steps) || event.altKey || event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      at = Math.min(Math.max(at + steps[event.key], 0), last);
      show();
    };
  };

  const draw = async () => {
    await Promise.all(
      [...document.querySelectorAll("[data-figure]")].map(async (chart) => {
        const { data, layout, dates } = JSON.parse(chart.dataset.figure, themed);
        layout.font.family = layout.hoverlabel.font.family = getComputedStyle(chart).fontFamily;
        ruler.font = `13px ${layout.font.family}`;
        for (const trace of data) if (trace.text) trace.text = trace.text.map(wrapped);
        const byDay = layout.xaxis?.type === "date";
        if (byDay) Object.assign(layout.xaxis, dateTicks(daysOf(data), chart.clientWidth));
        const language = { locale: "page", locales: { page: { format: dates ?? {} } } };
        const config = { displayModeBar: false, responsive: true, ...language };
        await Plotly.react(chart, data, layout, config);
        if (byDay) followKeys(chart);
      }),
    );
    document.body.dataset.drawn = document.documentElement.dataset.theme;
  };
  draw();
  addEventListener("themechange", draw);
})();
