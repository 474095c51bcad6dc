export type { DecisionEvent } from "../runtime/guard-types.js"
export { type FileSinkOptions, fileSink, SinkError } from "./file-sink.js"
export { type LogLine, logFiles } from "./log-format.js"
export { type OtelSinkOptions, otelSink, type TracerProvider } from "./otel-sink.js"
