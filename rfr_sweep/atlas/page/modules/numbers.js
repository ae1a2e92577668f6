// Numbers, from the packed form that Python sends and into text.

const ARRAYS = { int8: Int8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

// The inverse of `packed` in content.py.
export async function unpack({ dtype, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[dtype].BYTES_PER_ELEMENT;
  if (width === 1) return new ARRAYS[dtype](planes.buffer);
  const count = planes.length / width;
  const joined = new Uint8Array(planes.length);
  for (let byte = 0; byte < width; byte++) {
    for (let i = 0; i < count; i++) joined[i * width + byte] = planes[byte * count + i];
  }
  return new ARRAYS[dtype](joined.buffer);
}

export const rounded = (value, digits) => Number(value.toPrecision(digits));

export function formatValue(value, digits = 6) {
  if (Number.isNaN(value)) return "undefined";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const short = rounded(value, digits);
  const isPlain = short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 1e6);
  return isPlain ? String(short) : short.toExponential();
}

// As many digits as it takes to tell neighbours apart, and at least six.
export function formatValues(values) {
  for (let digits = 6; ; digits++) {
    const texts = values.map((value) => formatValue(value, digits));
    if (digits === 17 || new Set(texts).size === texts.length) return texts;
  }
}

export function wholeNumbers(low, high) {
  const first = Math.ceil(low - 1e-9);
  return Array.from({ length: Math.floor(high + 1e-9) - first + 1 }, (_, i) => first + i);
}
