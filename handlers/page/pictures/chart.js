// Chart.js with the page's colours. A chart lives for as long as its element is in the document.
import {el} from '../dom.js';
import {compact} from './words.js';

/** @typedef {{series: string[], rest: string, good: string, bad: string, warning: string}} Palette */
/** @typedef {(palette: Palette) => any} Configure Gives a Chart.js configuration. */

export const PALETTE_SIZE = 8;
const DARK = matchMedia('(prefers-color-scheme: dark)');

/** A canvas cannot follow the style sheet, so it is drawn again when the theme changes. */
class PictureChart extends HTMLElement {
  /** @type {Configure} */
  configure = () => ({});
  canvas = el('canvas', {role: 'img'});
  /** @type {ChartJs.Chart | undefined} */
  chart;

  draw = () => {
    const style = getComputedStyle(this);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    Object.assign(Chart.defaults, {color: colour('muted'), borderColor: colour('border'),
      animation: false, maintainAspectRatio: false, locale: 'en'});
    Chart.defaults.font.family = style.fontFamily;
    Chart.defaults.plugins.legend.labels.boxWidth = 12;
    this.chart?.destroy();
    this.chart = new Chart(this.canvas, this.configure({
      series: Array.from({length: PALETTE_SIZE}, (_, i) => colour(`chart-${i + 1}`)),
      rest: colour('muted'), good: colour('good'), bad: colour('bad'), warning: colour('warn'),
    }));
  };

  connectedCallback() {
    this.draw();
    DARK.addEventListener('change', this.draw);
  }

  disconnectedCallback() {
    DARK.removeEventListener('change', this.draw);
    this.chart?.destroy();
    this.chart = undefined;
  }
}
customElements.define('picture-chart', PictureChart);

/**
 * @param {Configure} configure
 * @param {number} [height] In pixels.
 */
export function chart(configure, height = 300) {
  const element = new PictureChart();
  element.configure = configure;
  element.style.height = `${height}px`;
  element.append(element.canvas);
  return element;
}

/** @param {string} text */
export const axis = (text) => ({title: {display: true, text}});

/** @param {string} text */
export const countAxis = (text) =>
  ({...axis(text), beginAtZero: true, ticks: {precision: 0, maxRotation: 0, callback: compact}});

/**
 * A tooltip does not wrap by itself.
 * @param {string} text
 */
export const wrap = (text) => text.match(/.{1,44}(?:\s|$)|.{1,44}/gsu)?.slice(0, 8) ?? [];
