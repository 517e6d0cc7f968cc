// Sending a build. Several files go as one tar, so the job is the same as from `tar -c | curl -T -`.

const BLOCK = 512;
const NAME_SIZE = 100;
const encoder = new TextEncoder();

/**
 * @param {Uint8Array} name
 * @param {number} size
 * @param {string} type
 */
function tarHeader(name, size, type) {
  const header = new Uint8Array(BLOCK);
  header.set(name.subarray(0, NAME_SIZE));
  header.set(encoder.encode(`0000644\0${'0000000\0'.repeat(2)}${size.toString(8).padStart(12, '0')}`), 100);
  header.set(encoder.encode(`00000000000\0${' '.repeat(8)}${type}`), 136);
  header.set(encoder.encode('ustar  \0'), 257);
  const checksum = header.reduce((sum, byte) => sum + byte);
  header.set(encoder.encode(`${checksum.toString(8).padStart(6, '0')}\0`), 148);
  return header;
}

/**
 * @param {Uint8Array} name
 * @param {Blob} content
 * @param {string} type
 * @returns {BlobPart[]}
 */
function tarMember(name, content, type) {
  const padding = new Uint8Array((BLOCK - content.size % BLOCK) % BLOCK);
  return [tarHeader(name, content.size, type), content, padding];
}

/**
 * The files stay on disk until the browser sends them.
 * @param {import('./picking.js').Picked[]} picked
 */
export function asOneFile(picked) {
  if (picked.length === 1 && !picked[0].path.includes('/')) return picked[0].file;
  const parts = picked.flatMap(({path, file}) => {
    const name = encoder.encode(path);
    const longName = name.length > NAME_SIZE ? tarMember(encoder.encode('././@LongLink'), new Blob([name, '\0']), 'L') : [];
    return [...longName, ...tarMember(name, file, '0')];
  });
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${picked[0].path.includes('/') ? picked[0].path.split('/')[0] : 'upload'}.tar`);
}

/**
 * Stands in for fetch, which cannot tell how much it has sent.
 * @param {(sent: number, total: number) => void} onProgress
 * @returns {import('../api.js').Transport}
 */
export function watchedTransport(onProgress) {
  return (url, {method = 'POST', headers = {}, body, signal}) => new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const exchange = new XMLHttpRequest();
    exchange.open(method, url);
    for (const [name, value] of Object.entries(headers)) exchange.setRequestHeader(name, value);
    exchange.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    exchange.onload = () => resolve(new Response(exchange.responseText, {
      status: exchange.status,
      headers: {'Content-Type': exchange.getResponseHeader('Content-Type') ?? ''},
    }));
    exchange.onerror = exchange.onabort = reject;
    signal?.addEventListener('abort', () => exchange.abort());
    exchange.send(body);
  });
}
