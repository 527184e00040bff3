// A script for node that uses much of V8: JSON, regular expressions, maps, sorting and the collector.
'use strict';

/** @param {number} id */
function makeOrder(id) {
	return { id, customer: `customer-${(id * 7919) % 211}`, cents: (id * 104729) % 50000 };
}

/** @type {Map<string, number>} */
const totals = new Map();

for (let round = 0; round < Number(process.argv[2]); round++) {
	const text = JSON.stringify(Array.from({ length: 1000 }, (_, i) => makeOrder(round + i)));

	for (const order of JSON.parse(text.replace(/customer-(\d+)/g, 'c$1')))
		totals.set(order.customer, (totals.get(order.customer) || 0) + order.cents);
}
console.log([...totals].sort((a, b) => b[1] - a[1]).slice(0, 3));
