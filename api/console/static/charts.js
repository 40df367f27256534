// Draws each canvas that has `data-chart`. Floats place the points; tooltips show the server's exact text.
const COLOURS = ["#1d5c4d", "#5aa58f", "#d9a441"];

function dataset(series, number) {
  const colour = series.style === "limit" ? "#44504d" : series.style === "bar" && number ? COLOURS[2] : COLOURS[number];
  return {
    label: series.title,
    data: series.points,
    texts: series.texts,
    borderColor: colour,
    backgroundColor: series.style === "limit" ? "transparent" : colour,
    borderDash: series.style === "limit" ? [5, 4] : [],
    borderWidth: ["area", "bar"].includes(series.style) ? 0 : 2,
    fill: series.style === "area" && (number ? "-1" : "origin"),
    stack: series.style === "area" ? "areas" : series.title,
    stepped: series.style === "area",
    pointRadius: 0,
    // Bars of one day overlap, the later in front, so that a narrow chart has room for them.
    grouped: false,
    order: series.style === "bar" ? -number : 0,
  };
}

for (const canvas of document.querySelectorAll("[data-chart]")) {
  const { labels, series, unit } = JSON.parse(canvas.dataset.chart);
  const isWhole = series.every((each) => each.points.every(Number.isInteger));
  new Chart(canvas, {
    type: series[0].style === "bar" ? "bar" : "line",
    data: { labels, datasets: series.map(dataset) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { grid: { display: false }, ticks: { maxTicksLimit: 4, maxRotation: 0 } },
        y: { stacked: true, beginAtZero: true, ticks: { maxTicksLimit: 6, precision: isWhole ? 0 : undefined, callback: (at) => at.toLocaleString("en") + unit } },
      },
      plugins: {
        legend: { display: series.length > 1, position: "bottom", labels: { boxWidth: 12 } },
        tooltip: { callbacks: { label: ({ dataset, dataIndex }) => `${dataset.label}: ${dataset.texts[dataIndex]}` } },
      },
    },
  });
}
