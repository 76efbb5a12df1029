/* What the vendors call their errors. */
#include "standins/api/api.h"

#define WORDS(code, cuda, driver, hip, text)                                                       \
    {                                                                                              \
        code, "cudaError" cuda, "CUDA_ERROR_" driver, hip, text                                    \
    }

static const error_names known[] = {
    {0, "cudaSuccess", "CUDA_SUCCESS", "hipSuccess", "no error"},
    WORDS(1, "InvalidValue", "INVALID_VALUE", "hipErrorInvalidValue", "invalid argument"),
    WORDS(2, "MemoryAllocation", "OUT_OF_MEMORY", "hipErrorOutOfMemory", "out of memory"),
    WORDS(3, "InitializationError", "NOT_INITIALIZED", "hipErrorNotInitialized",
          "initialization error"),
    WORDS(4, "CudartUnloading", "DEINITIALIZED", "hipErrorDeinitialized", "driver shutting down"),
    WORDS(21, "InvalidMemcpyDirection", "UNKNOWN", "hipErrorInvalidMemcpyDirection",
          "invalid copy direction for memcpy"),
    WORDS(35, "InsufficientDriver", "UNKNOWN", "hipErrorInsufficientDriver",
          "CUDA driver version is insufficient for CUDA runtime version"),
    WORDS(46, "DevicesUnavailable", "DEVICE_UNAVAILABLE", NULL,
          "CUDA-capable device(s) is/are busy or unavailable"),
    WORDS(100, "NoDevice", "NO_DEVICE", "hipErrorNoDevice", "no CUDA-capable device is detected"),
    WORDS(101, "InvalidDevice", "INVALID_DEVICE", "hipErrorInvalidDevice",
          "invalid device ordinal"),
    WORDS(201, "DeviceUninitialized", "INVALID_CONTEXT", "hipErrorInvalidContext",
          "invalid device context"),
    WORDS(214, "ECCUncorrectable", "ECC_UNCORRECTABLE", "hipErrorECCNotCorrectable",
          "uncorrectable ECC error encountered"),
    WORDS(217, "PeerAccessUnsupported", "PEER_ACCESS_UNSUPPORTED", "hipErrorPeerAccessUnsupported",
          "peer access is not supported between these two devices"),
    WORDS(400, "InvalidResourceHandle", "INVALID_HANDLE", "hipErrorInvalidHandle",
          "invalid resource handle"),
    WORDS(401, "IllegalState", "ILLEGAL_STATE", "hipErrorIllegalState",
          "the operation cannot be performed in the present state"),
    WORDS(600, "NotReady", "NOT_READY", "hipErrorNotReady", "device not ready"),
    WORDS(700, "IllegalAddress", "ILLEGAL_ADDRESS", "hipErrorIllegalAddress",
          "an illegal memory access was encountered"),
    WORDS(702, "LaunchTimeout", "LAUNCH_TIMEOUT", "hipErrorLaunchTimeOut",
          "the launch timed out and was terminated"),
    WORDS(704, "PeerAccessAlreadyEnabled", "PEER_ACCESS_ALREADY_ENABLED",
          "hipErrorPeerAccessAlreadyEnabled", "peer access is already enabled"),
    WORDS(705, "PeerAccessNotEnabled", "PEER_ACCESS_NOT_ENABLED", "hipErrorPeerAccessNotEnabled",
          "peer access has not been enabled"),
    WORDS(709, "ContextIsDestroyed", "CONTEXT_IS_DESTROYED", "hipErrorContextIsDestroyed",
          "context is destroyed"),
    WORDS(710, "Assert", "ASSERT", "hipErrorAssert", "device-side assert triggered"),
    WORDS(711, "TooManyPeers", "TOO_MANY_PEERS", NULL, "peer mapping resources exhausted"),
    WORDS(714, "HardwareStackError", "HARDWARE_STACK_ERROR", NULL, "hardware stack error"),
    WORDS(715, "IllegalInstruction", "ILLEGAL_INSTRUCTION", NULL,
          "an illegal instruction was encountered"),
    WORDS(716, "MisalignedAddress", "MISALIGNED_ADDRESS", NULL, "misaligned address"),
    WORDS(717, "InvalidAddressSpace", "INVALID_ADDRESS_SPACE", NULL,
          "operation not supported on global/shared address space"),
    WORDS(718, "InvalidPc", "INVALID_PC", NULL, "invalid program counter"),
    WORDS(719, "LaunchFailure", "LAUNCH_FAILED", "hipErrorLaunchFailure",
          "unspecified launch failure"),
    WORDS(800, "NotPermitted", "NOT_PERMITTED", NULL, "operation not permitted"),
    WORDS(801, "NotSupported", "NOT_SUPPORTED", "hipErrorNotSupported", "operation not supported"),
    WORDS(900, "StreamCaptureUnsupported", "STREAM_CAPTURE_UNSUPPORTED",
          "hipErrorStreamCaptureUnsupported", "operation not permitted when stream is capturing"),
    WORDS(901, "StreamCaptureInvalidated", "STREAM_CAPTURE_INVALIDATED",
          "hipErrorStreamCaptureInvalidated",
          "operation failed due to a previous error during capture"),
    WORDS(902, "StreamCaptureMerge", "STREAM_CAPTURE_MERGE", "hipErrorStreamCaptureMerge",
          "operation would result in a merge of separate capture sequences"),
    WORDS(903, "StreamCaptureUnmatched", "STREAM_CAPTURE_UNMATCHED",
          "hipErrorStreamCaptureUnmatched", "capture was not ended in the same stream as it began"),
    WORDS(904, "StreamCaptureUnjoined", "STREAM_CAPTURE_UNJOINED", "hipErrorStreamCaptureUnjoined",
          "capturing stream has unjoined work"),
    WORDS(905, "StreamCaptureIsolation", "STREAM_CAPTURE_ISOLATION",
          "hipErrorStreamCaptureIsolation",
          "dependency created on uncaptured work in another stream"),
    WORDS(906, "StreamCaptureImplicit", "STREAM_CAPTURE_IMPLICIT", "hipErrorStreamCaptureImplicit",
          "operation would make the legacy stream depend on a capturing blocking stream"),
    WORDS(907, "CapturedEvent", "CAPTURED_EVENT", "hipErrorCapturedEvent",
          "operation not permitted on an event last recorded in a capturing stream"),
    WORDS(908, "StreamCaptureWrongThread", "STREAM_CAPTURE_WRONG_THREAD",
          "hipErrorStreamCaptureWrongThread",
          "attempt to terminate a thread-local capture sequence from another thread"),
    WORDS(999, "Unknown", "UNKNOWN", "hipErrorUnknown", "unknown error"),
};

const error_names *find_error(int code)
{
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].code == code)
            return &known[i];
    return NULL;
}
