// Numbers, sizes and times as people read them.

const DECIMAL = new Intl.NumberFormat('en', {maximumFractionDigits: 3});
const SMALL = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const MOMENT = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'medium'});

/** @param {number | bigint} value */
export function formatNumber(value) {
  return (value > -1 && value < 1 ? SMALL : DECIMAL).format(value);
}

/**
 * "1 file", "1,200 files"
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export function formatCount(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} bytes */
export function formatSize(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.abs(bytes) || 1) / 10), units.length - 1);
  return power > 0 ? `${(bytes / 1024 ** power).toFixed(1)} ${units[power]}` : `${bytes} B`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 1) return `${Math.max(Math.round(seconds * 1000), 1)} ms`;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole % 3600 / 60)} min`;
}

/** @param {string} timestamp As the API gives it. */
export function formatTime(timestamp) {
  return MOMENT.format(new Date(timestamp));
}
