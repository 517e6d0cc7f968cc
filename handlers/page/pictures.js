// The pictures above a result's table: which of them suit it, and the switch between them.
import {el} from './dom.js';
import {barPictures} from './pictures/bars.js';
import {drawInto} from './pictures/figure.js';
import {flamePictures} from './pictures/flames.js';
import {heatMapPictures} from './pictures/heat_map.js';
import {histogramPictures} from './pictures/histogram.js';
import {intensityPictures} from './pictures/intensity.js';
import {missCurvePictures} from './pictures/miss_curve.js';
import {remarkPictures} from './pictures/remarks.js';
import {sharePictures} from './pictures/share.js';
import {Source} from './pictures/source.js';
import {treemapPictures} from './pictures/treemap.js';
import {currentQuery, keep} from './router.js';

/** @import {Picture} from './pictures/figure.js' */
/** @import {Subject} from './pictures/source.js' */

/** @type {((source: Source) => Picture[])[]} The first that suits a table is shown first. */
const KINDS = [flamePictures, missCurvePictures, heatMapPictures, intensityPictures, sharePictures,
  remarkPictures, barPictures, treemapPictures, histogramPictures];

/**
 * Fills `container`, or leaves it empty if no picture suits the table.
 * @param {HTMLElement} container
 * @param {Subject} subject
 * @param {AbortSignal} signal
 */
export async function showPictures(container, subject, signal) {
  const source = new Source(subject, signal);
  const pictures = KINDS.flatMap((kind) => kind(source));
  if (pictures.length === 0) {
    container.replaceChildren();
    return;
  }
  const stage = el('div', {class: 'picture-stage'});
  const buttons = pictures.map((picture) =>
    el('button', {type: 'button', onclick() {
      keep({picture: picture.name});
      show(picture);
    }}, picture.name));
  /** @param {Picture} picture */
  function show(picture) {
    buttons.forEach((button, i) => button.setAttribute('aria-pressed', `${pictures[i] === picture}`));
    return drawInto(stage, picture.draw, signal);
  }
  container.replaceChildren(el('section', {class: 'pictures', 'aria-label': 'Pictures'},
    pictures.length > 1 && el('div', {class: 'toolbar picture-switch'}, ...buttons), stage));
  await show(pictures.find(({name}) => name === currentQuery().get('picture')) ?? pictures[0]);
}
