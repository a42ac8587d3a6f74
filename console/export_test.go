package console

// MaxSpoolBytes lets a test reach the bound with a small result.
var MaxSpoolBytes = &maxSpoolBytes
