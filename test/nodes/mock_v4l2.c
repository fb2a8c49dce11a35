// For LD_PRELOAD: /dev/mock0 is a YUYV camera that damages buffers and now and then drops off its
// bus, and /dev/mock1 is its metadata node. Each image is of one grey.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 240, BUFFERS = 8, BYTES = WIDTH * HEIGHT * 2, STRIDE = 40 * 4096 };
static int device = -1, is_metadata, queued[BUFFERS], taken;

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  if (strncmp(path, "/dev/mock", 9))
    return ((int (*)(const char *, int, ...))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
  is_metadata = path[9] == '1';
  memset(queued, 0, sizeof queued);
  device = memfd_create("mock", 0);
  return ftruncate(device, BUFFERS * STRIDE) ? -1 : device;
}

static int refuse(int cause) {
  errno = cause;
  return -1;
}

static int give(struct v4l2_buffer *buffer) {
  static unsigned char image[BYTES];
  usleep(20000);
  if (++taken % 100 == 0) return refuse(ENODEV);
  int index = taken % BUFFERS;
  while (!queued[index]) index = (index + 1) % BUFFERS;
  for (int at = 0; at < BYTES; at++) image[at] = at % 2 ? 128 : 30 + taken % 180;
  if (pwrite(device, image, BYTES, index * STRIDE) < 0) return -1;
  queued[index] = 0;
  buffer->index = index;
  buffer->flags = taken % 7 == 0 ? V4L2_BUF_FLAG_ERROR : 0;
  buffer->bytesused = taken % 11 == 0 ? BYTES / 3 : BYTES;
  return gettimeofday(&buffer->timestamp, 0);
}

int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (file != device || _IOC_TYPE(request) != 'V')
    return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(file, request, argument);
  struct v4l2_buffer *buffer = argument;
  struct v4l2_pix_format format = {WIDTH, HEIGHT, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
  unsigned code = request;
  if (is_metadata && code != VIDIOC_QUERYCAP) return refuse(ENOTTY);
  switch (code) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_INPUT: *(int *)argument = 0; return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT: ((struct v4l2_format *)argument)->fmt.pix = format; return 0;
    case VIDIOC_G_PARM:
      ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 50};
      return 0;
    case VIDIOC_REQBUFS: ((struct v4l2_requestbuffers *)argument)->count = BUFFERS; return 0;
    case VIDIOC_QUERYBUF: buffer->length = BYTES, buffer->m.offset = buffer->index * STRIDE; return 0;
    case VIDIOC_QBUF: queued[buffer->index] = 1; return 0;
    case VIDIOC_DQBUF: return give(buffer);
    case VIDIOC_S_INPUT: case VIDIOC_ENUMINPUT: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF: return 0;
    default: return refuse(ENOTTY);
  }
}
