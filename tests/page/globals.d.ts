// index.html loads Chart.js as a plain script. The npm package is here for its types alone.
declare const Chart: typeof import('chart.js').Chart;
declare namespace ChartJs {
  type Chart = import('chart.js').Chart;
  type Configuration = import('chart.js').ChartConfiguration;
}
