// The build turns each use of the global `Buffer` into an import from here.
export { Buffer, isUtf8 } from "node:buffer";
