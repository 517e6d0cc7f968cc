// The files that a user dropped or chose, and a guess at what they hold.

/** @typedef {{path: string, file: File}} Picked */

const PEEK_BYTES = 8 << 20;

// The daemon goes by content. Names only serve to propose analyses, which the user can change.
const ENDINGS = {
  remarks: 'opt\\.yaml|opt\\.bitstream|opt\\.ld\\.yaml',
  bitcode: 'bc|ll|rlib',
  profile: 'prof|prof\\.\\d+',
};

/** @param {FileList | null} files From an input. */
export function chosenFiles(files) {
  return [...files ?? []]
    .map((file) => ({path: file.webkitRelativePath || file.name, file}))
    .filter(({path}) => !path.split('/').includes('.git'));
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Picked[]>}
 */
async function filesBelow(entry) {
  if (entry.name === '.git') return [];
  if (entry.isFile) {
    const file = await new Promise((...ends) => /** @type {FileSystemFileEntry} */ (entry).file(...ends));
    return [{path: entry.fullPath.slice(1), file}];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) { // A folder is read in batches, of which the last is empty.
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return found.flat(2);
    found.push(await Promise.all(batch.map(filesBelow)));
  }
}

/** @param {DataTransfer} transfer */
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(filesBelow))).flat() : chosenFiles(transfer.files);
}

/** @param {File} file */
async function startOfGzip(file) {
  const reader = file.stream().pipeThrough(new DecompressionStream('gzip'))
    .pipeThrough(new TextDecoderStream('latin1')).getReader();
  let text = '';
  for (let part; text.length < PEEK_BYTES && !(part = await reader.read()).done;) text += part.value;
  await reader.cancel();
  return text;
}

/**
 * Text that holds some of the names in an archive: a tar has them throughout, a zip at its end.
 * @param {File} file
 */
async function peek(file) {
  if (/\.t?gz$/.test(file.name)) return startOfGzip(file);
  if (file.name.endsWith('.tar')) return file.slice(0, PEEK_BYTES).text();
  return file.name.endsWith('.zip') ? file.slice(-PEEK_BYTES).text() : '';
}

/**
 * The kinds of input, as /v1/analyses names them, that the files seem to hold.
 * @param {Picked[]} picked
 */
export async function guessKinds(picked) {
  const members = picked.length === 1 ? await peek(picked[0].file).catch(() => '') : '';
  const names = `${picked.map(({path}) => `${path}\0`).join('')}${members}`;
  const kinds = Object.entries(ENDINGS)
    .filter(([, endings]) => new RegExp(`\\.(${endings})(\0|PK|UT|\\.(gz|zst|xz)\0)`).test(names))
    .map(([kind]) => kind);
  // Most objects beside remarks hold no bitcode, so they count only when there is nothing else.
  return !kinds.length && /\.[oa]\0/.test(names) ? ['bitcode'] : kinds;
}
