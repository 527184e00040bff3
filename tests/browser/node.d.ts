// The little of Node.js that the tests use. Its full typings depend on where Node.js came from.
declare module 'assert';
declare module 'child_process';
declare module 'events';
declare module 'fs';
declare module 'net';
declare module 'path';
declare module 'url';
declare const process: { argv: string[], env: object };
declare const Buffer: any;
