// SPDX-License-Identifier: MIT
// Plots over time, with axes and a readout for the pointer and the keyboard: waves and counters.

const SVG = 'http://www.w3.org/2000/svg';
const TIME_TICKS = 4;
/** A step that begins this many usual steps after the one before it follows a gap. */
const GAP_STEPS = 3;

/**
 * @param {string} className
 * @param {string} outline
 */
function path(className, outline) {
	const node = document.createElementNS(SVG, 'path');

	node.setAttribute('class', className);
	node.setAttribute('d', outline);
	node.setAttribute('vector-effect', 'non-scaling-stroke');
	return node;
}

/**
 * A label at a fraction of its parent's width.
 * @param {number} fraction
 * @param {string} text
 */
function tick(fraction, text) {
	const node = element('span', '', text);

	node.style.left = `${100 * fraction}%`;
	return node;
}

/** @param {number[]} times */
function usualStep(times) {
	const steps = times.slice(1).map((time, i) => time - times[i]).sort((a, b) => a - b);

	return Math.max(steps[steps.length >> 1] || 1, 1);
}

/**
 * The steps that do not follow on from the one before.
 * @param {number[]} times
 */
function gapsIn(times) {
	const step = usualStep(times);

	return times.flatMap((time, i) => i && (time < times[i - 1] || time - times[i - 1] > GAP_STEPS * step) ? [i] : []);
}

/**
 * @param {Series} series
 * @param {object} options
 * @param {string} options.name
 * @param {number} options.top
 * @param {(value: number) => string} options.format
 * @param {(value: number, step: number) => Child[]} options.describe
 * @param {Child} [options.band] Drawn above it, as wide as its steps.
 */
function plot({ values, times }, { name, top, format, describe, band }) {
	const step = usualStep(times);
	const picture = document.createElementNS(SVG, 'svg');
	const cursor = path('cursor', '');
	const area = element('div', 'area', picture);
	const ticks = [...new Set([...Array(TIME_TICKS).keys()].map(i => Math.floor(i * values.length / TIME_TICKS)))];
	let chosen = 0;

	/** @param {number} index */
	function choose(index) {
		const box = area.getBoundingClientRect();
		const value = values[chosen = clamp(index, 0, values.length - 1)];

		cursor.setAttribute('d', `M${chosen + 0.5} 0V1`);
		showTooltip(box.left + box.width * (chosen + 0.5) / values.length, box.top,
			...value === null ? [name, 'no value'] : describe(value, chosen), `at ${timeText(times[chosen], step)}`);
	}

	function leave() {
		cursor.setAttribute('d', '');
		hideTooltip();
	}

	picture.setAttribute('viewBox', `0 0 ${values.length} 1`);
	picture.setAttribute('preserveAspectRatio', 'none');
	picture.append(
		path('grid', `M0 0H${values.length}M0 0.5H${values.length}${ticks.map(i => `M${i} 0V1`).join('')}`),
		path('steps', `M0 1${values.map(value => `V${1 - clamp((value || 0) / top, 0, 1)}h1`).join('')}V1Z`),
		path('gap', gapsIn(times).map(i => `M${i} 0V1`).join('')),
		cursor);
	area.onpointermove = event => {
		const box = area.getBoundingClientRect();

		choose(Math.floor((event.clientX - box.left) / box.width * values.length));
	};
	area.onpointerleave = area.onblur = leave;
	takeKeys(area, `${name} over time; the arrow keys read it`, {
		ArrowLeft: () => choose(chosen - 1),
		ArrowRight: () => choose(chosen + 1),
		Home: () => choose(0),
		End: () => choose(values.length),
	});
	return element('figure', 'plot', band,
		element('div', 'y-axis', ...[top, top / 2, 0].map(value => element('span', '', format(value)))), area,
		element('div', 'x-axis', ...ticks.map(i => tick(i / values.length, timeText(times[i], step * TIME_TICKS)))));
}

/**
 * An axis ends at a round value whose half is round too.
 * @param {(number | null)[]} values
 * @param {number} base Of the unit's multiples.
 */
function roundTop(values, base = 1000) {
	const most = Math.max(...values.map(Number), 1);
	const size = base ** Math.floor(Math.log(most) / Math.log(base));
	const step = 2 * roundStep(most / size / 10);

	return size * step * Math.ceil(most / size / step);
}

/** @param {number} value */
const shortNumber = value => value >= 100 ? count(value) : String(Number(value.toFixed(1)));

/**
 * Each run of steps that has one kernel, with its name.
 * @param {string[]} kernels
 */
function kernelBand(kernels) {
	const starts = kernels.flatMap((kernel, i) => kernel === kernels[i - 1] ? [] : [i]);

	return element('div', 'band', ...starts.map((start, i) => {
		const node = tick(start / kernels.length, kernels[start]);

		node.style.width = `${100 * ((starts[i + 1] || kernels.length) - start) / kernels.length}%`;
		return kernels[start] && Object.assign(node, { title: kernels[start] });
	}));
}

/** @param {Side} side */
function wavesCard({ capture: { waves } }) {
	if (!waves)
		return null;

	const kernels = waves.kernels.map(words);

	return card('Waves on the traced engines',
		plot(waves, {
			name: 'Waves',
			top: roundTop(waves.values),
			format: shortNumber,
			describe: (value, step) => [kernels[step], element('b', '', `${shortNumber(value)} waves`)],
			band: kernelBand(kernels),
		}),
		gapsIn(waves.times).length > 0 && note('A dashed line stands for time that was not recorded'));
}

/**
 * @param {number} value
 * @param {string} unit
 */
function counterText(value, unit) {
	const power = clamp(Math.floor(Math.log2(Math.abs(value)) / 10), 0, 4);

	if (unit === 'percent')
		return `${shortNumber(value)}%`;
	if (unit === 'bytes')
		return `${shortNumber(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
	return `${shortNumber(value)} ${unit}`;
}

/** @param {Counter} counter */
function counterCard(counter) {
	const [name, unit] = [words(counter.name), words(counter.unit)];
	const isRate = unit === 'percent';
	const total = counter.value === null ? 'no requests' : `${counterText(counter.value, unit)}${isRate ? '' : ' in all'}`;

	return card('',
		element('h3', 'spread', name, element('span', '', counter.suspect ? `${total}, suspect` : total)),
		counter.values.length > 0 && plot(counter, {
			name,
			top: isRate ? 100 : roundTop(counter.values, unit === 'bytes' ? 1024 : 1000),
			format: value => isRate || unit === 'bytes' ? counterText(value, unit) : shortNumber(value),
			describe: value => [name, element('b', '', `${counterText(value, unit)}${isRate ? '' : ' a sample'}`)],
		}),
		words(counter.description) && note(words(counter.description)));
}

/**
 * @param {Side} side
 * @returns {Child[]}
 */
function countersTab({ capture }) {
	const view = capture.tables.find(item => words(item.name) === 'counter');
	const leftOut = capture.counterCount - capture.counters.length;

	return [
		view && !view.rows.length && note(`None: ${words(view.whyEmpty)}`),
		capture.counterCount > 0 && note('Counters cover the whole GPU. A count is plotted as its mean in one sample'),
		...(view ? view.notes : []).map(text => note(words(text))),
		element('div', 'tiles', ...capture.counters.map(counterCard)),
		leftOut > 0 && note(`${plural(leftOut, 'counter')} left out; "sqtrace report --by counter" has them all`),
	];
}
