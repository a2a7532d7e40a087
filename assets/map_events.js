// Reports clicks and zooms on the Map. Streamlit's own selection tells of neither a zoom nor a
// second click on one point, and it draws a changed figure afresh, without its zoom.

export default ({ data, setTriggerValue }) => {
  const report = (plot, clip) => {
    const zoomed = Object.entries(plot.layout).filter(([name, axis]) => /^[xy]axis/.test(name) && !axis.autorange);
    setTriggerValue("event", { clip, ranges: Object.fromEntries(zoomed.map(([name, axis]) => [name, axis.range])) });
  };
  const follow = ({ target }) => {
    const plot = target.closest?.(`.st-key-${data.chart} .js-plotly-plot`);
    if (!plot) return;
    plot.report = report;
    if (plot.isFollowed) return;
    plot.isFollowed = true;
    plot.on("plotly_click", ({ points }) => plot.report(plot, points[0].customdata));
    plot.on("plotly_relayout", (changes) => Object.keys(changes).some((name) => /range/.test(name)) && plot.report(plot, null));
  };
  document.addEventListener("pointerdown", follow, true);
  return () => document.removeEventListener("pointerdown", follow, true);
};
