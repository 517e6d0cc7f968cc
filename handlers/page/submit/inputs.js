// The part of the form that takes files, a folder, an archive or the path of a corpus.
import {el, errorState, field, fill} from '../dom.js';
import {formatCount, formatSize} from '../format.js';
import {chosenFiles, droppedFiles} from './picking.js';

/** @typedef {import('./picking.js').Picked} Picked */

/** @param {Picked[]} picked */
function describe(picked) {
  const tops = [...new Set(picked.map(({path}) => path.replace(/\/.*/s, '/')))];
  const size = picked.reduce((sum, {file}) => sum + file.size, 0);
  return [el('h2', {}, tops.slice(0, 3).join(', '), tops.length > 3 && ` and ${tops.length - 3} more`),
    el('p', {class: 'muted'}, `${formatCount(picked.length, 'file')}, ${formatSize(size)}`)];
}

/**
 * Files can be dropped anywhere in the window, since a near miss would make the browser open them.
 * @param {HTMLElement} zone
 * @param {(transfer: DataTransfer) => void} onDrop
 * @param {AbortSignal} signal
 */
function acceptDrops(zone, onDrop, signal) {
  for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      zone.classList.toggle('over', type === 'dragover');
      if (type === 'drop') onDrop(event.dataTransfer);
    }, {signal});
  }
}

/** @param {AbortSignal} signal */
export function inputChooser(signal) {
  /** @type {Picked[]} */
  let picked = [];
  const summary = el('div', {role: 'status'});
  const path = el('input', {name: 'corpus_dir', placeholder: '/data/corpus', spellcheck: 'false', oninput: () => take([])});

  /** @param {Picked[]} files */
  function take(files) {
    picked = files;
    fill(summary, files.length ? [...describe(files), el('button', {type: 'button', class: 'quiet', onclick: () => take([])}, 'Remove all')] : [
      el('h2', {}, 'Drop files, a folder or an archive here'),
      el('p', {class: 'muted'}, 'Include the sources to see remarks beside their lines.')]);
    if (files.length) path.value = '';
  }

  /** @param {Picked[]} files They join those that were picked before, and replace their namesakes. */
  function add(files) {
    take([...new Map([...picked, ...files].map((each) => [each.path, each])).values()]);
  }

  /** @param {DataTransfer} transfer */
  function drop(transfer) {
    fill(summary, el('h2', {}, 'Reading the folder…'));
    droppedFiles(transfer).then(add, (error) => {
      take(picked);
      summary.append(errorState(error, 'The files could not be read'));
    });
  }

  /**
   * @param {string} text
   * @param {import('../dom.js').Attributes} attributes
   */
  function picker(text, attributes) {
    const input = el('input', {type: 'file', hidden: true, ...attributes, onchange: () => {
      add(chosenFiles(input.files));
      input.value = '';
    }});
    return [input, el('button', {type: 'button', onclick: () => input.click()}, text)];
  }

  const zone = el('div', {class: 'drop stack'}, summary, el('div', {class: 'toolbar'},
    picker('Choose files', {multiple: true}), picker('Choose a folder', {webkitdirectory: true})));
  acceptDrops(zone, drop, signal);
  take([]);
  return {
    element: el('div', {class: 'stack'}, zone,
      field('Or a path on the server', path, 'A folder, archive or file below one of the daemon’s --corpus-root folders.')),
    picked: () => picked,
  };
}
