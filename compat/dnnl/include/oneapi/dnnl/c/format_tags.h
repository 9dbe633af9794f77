/* The format tags: one table for the C enum, the C++ enum and the names. */
#pragma once

/* clang-format off */

/* A tag spells its layout. First come the axes (a is axis 0) from outermost to innermost, in capitals where they are
 * blocked; then the inner blocks, again from outermost to innermost. A tag's place in this list gives its value. */
#define TENON_DNNL_LAYOUT_TAGS(T) \
  T(a) T(ab) T(abc) T(abcd) T(acbd) T(abcde) T(abcdef) T(abcdefg) T(abcdefgh) T(abcdefghi) T(abcdefghij) \
  T(abcdefghijk) T(abcdefghijkl) T(abdc) T(abdec) T(acb) T(acbde) T(acbdef) T(acdb) T(acdeb) T(ba) T(bac) T(bacd) \
  T(bacde) T(bca) T(bcda) T(bcdea) T(cba) T(cdba) T(dcab) T(cdeba) T(decab) T(defcab) T(abced) T(abcdfe) T(abcdegf) \
  T(abcdefhg) T(abcdefgih) T(abcdefghji) T(abcdefghikj) T(abcdefghijlk) T(Abc16a) T(ABc16a16b) T(ABc32a32b) \
  T(ABc4a4b) T(aBc16b) T(ABc16b16a) T(Abc4a) T(aBc32b) T(aBc4b) T(ABc4b16a4b) T(ABc2b8a4b) T(ABc16b16a4b) \
  T(ABc16b16a2b) T(ABc4b4a) T(ABc8a16b2a) T(ABc8a8b) T(ABc8a4b) T(aBc8b) T(ABc8b16a2b) T(BAc8a16b2a) T(ABc8b8a) \
  T(Abcd16a) T(Abcd8a) T(ABcd16a16b) T(Abcd32a) T(ABcd32a32b) T(aBcd16b) T(ABcd16b16a) T(aBCd16b16c) T(aBCd16c16b) \
  T(Abcd4a) T(aBcd32b) T(aBcd4b) T(ABcd4b16a4b) T(ABcd16b16a4b) T(ABcd16b16a2b) T(ABcd4b4a) T(ABcd4a4b) T(aBCd2c4b2c) \
  T(aBCd4b8c2b) T(aBCd4c16b4c) T(aBCd2c8b4c) T(aBCd16c16b4c) T(aBCd16c16b2c) T(aBCd4c4b) T(aBCd4b4c) T(ABcd8a16b2a) \
  T(ABcd2b8a4b) T(ABcd8a8b) T(ABcd8a4b) T(aBcd8b) T(aBCd4c8b2c) T(ABcd8b16a2b) T(aBCd8b16c2b) T(BAcd8a16b2a) \
  T(ABcd8b8a) T(aBCd8b8c) T(aBCd8b4c) T(aBCd8c16b2c) T(ABcde8a16b2a) T(aCBd8b16c2b) T(aBCd8c8b) T(Abcde16a) \
  T(Abcde32a) T(ABcde16a16b) T(BAcde8a16b2a) T(aBCd2b4c2b) T(ABcde4b16a4b) T(ABcde2b8a4b) T(aBcde16b) T(ABcde16b16a) \
  T(aBCde16b16c) T(aBCde16c16b) T(aBCde2c8b4c) T(Abcde4a) T(aBcde32b) T(aBcde4b) T(ABcde4b4a) T(ABcde4a4b) \
  T(aBCde4b4c) T(aBCde2c4b2c) T(aBCde4b8c2b) T(aBCde4c16b4c) T(aBCde16c16b4c) T(aBCde16c16b2c) T(aBCde4c4b) \
  T(Abcde8a) T(ABcde8a8b) T(ABcde8a4b) T(BAcde16b16a) T(aBcde8b) T(ABcde8b16a2b) T(aBCde8b16c2b) T(aBCde4c8b2c) \
  T(aCBde8b16c2b) T(ABcde8b8a) T(ABcde32a32b) T(aBCde8b8c) T(aBCde8b4c) T(ABc4a8b8a4b) T(ABcd4a8b8a4b) \
  T(ABcde4a8b8a4b) T(BAc4b8a8b4a) T(BAcd4b8a8b4a) T(BAcde4b8a8b4a) T(ABcd2a8b8a2b) T(aBCd4b8c8b4c) T(aBCde4b8c8b4c) \
  T(aBCde2b8c8b2c) T(aBCde8c16b2c) T(aBCde8c8b) T(aBCde2b4c2b) T(aBcdef16b) T(aBCdef16b16c) T(aBCdef16c16b) \
  T(aBCdef4c16b4c) T(aBCdef2c8b4c) T(aBCdef4c8b2c) T(aBCdef2b4c2b) T(aBcdef4b) T(aBCdef4c4b) T(aBCdef4b4c) \
  T(aBCdef2c4b2c) T(aBCdef4b8c2b) T(aBCdef8b8c) T(aBCdef8b4c) T(aBCdef8c16b2c) T(aBCdef4b8c8b4c) T(aBCdef8b16c2b) \
  T(aCBdef8b16c2b) T(aBCdef8c8b) T(aBdc16b) T(aBdC16b2c) T(aBdC16b4c) T(aBdc4b) T(aBdc8b) T(aBdec16b) T(aBdeC16b2c) \
  T(aBdeC16b4c) T(aBdec32b) T(aBdec4b) T(aBdec8b) T(aBdefc16b) T(aBdefC16b2c) T(aCBdef16c16b) T(aBdefc4b) T(aBdefc8b) \
  T(Abcdef16a) T(Abcdef32a) T(aBedc16b) T(Acb16a) T(AcB16a2b) T(AcB16a4b) T(Acb4a) T(Acb8a) T(aCBd16b16c) \
  T(aCBd16c16b) T(aCBde16b16c) T(aCBde16c16b) T(Acdb16a) T(AcdB16a2b) T(AcdB16a4b) T(Acdb32a) T(Acdb4a) T(Acdb8a) \
  T(Acdeb16a) T(AcdeB16a2b) T(Acdeb4a) T(Acdeb8a) T(Adcb16a) T(BAc16a16b) T(BAc16b16a) T(BAcd16a16b) T(BAcd16b16a) \
  T(aCBd4c8b8c4b) T(aCBde4c8b8c4b) T(aCBdef4c8b8c4b) T(BAcde16a16b) T(aCBdef16b16c) T(abdfce) T(abdefc) T(ABc16b32a) \
  T(ABc16b64a) T(ABc4b32a4b) T(ABc4b64a4b) T(ABc8b32a2b) T(ABc8b64a2b) T(AB16b16a) T(AB16b32a) T(AB16b64a) \
  T(AB8b16a2b) T(AB8b32a2b) T(AB8b64a2b) T(AB4b16a4b) T(AB4b32a4b) T(AB4b64a4b) T(AB16b16a4b) T(ABcd16b32a) \
  T(ABcd16b64a) T(ABcd4b32a4b) T(ABcd4b64a4b) T(ABcd8b32a2b) T(ABcd8b64a2b) T(ABcde4b32a4b) T(ABcde4b64a4b) \
  T(ABcde16b16a4b) T(ABcde16b16a2b) T(ABcde16b32a) T(ABcde16b64a) T(ABcde8b32a2b) T(ABcde8b64a2b) T(aBCdef16c16b4c) \
  T(aBCdef16c16b2c) T(AB32a32b8a4b) T(AB8a4b) T(AB32a32b8a2b) T(AB8a2b) T(abDc32d) T(abDC32d4c) T(abdEc32e) \
  T(abdEC32e2c) T(abdEC32e4c) T(aBdefC16b4c) T(AcdeB16a4b) T(ABcd16a16b2a) T(ABc16a16b2a) T(aBCd16b16c2b) \
  T(aBCde16b16c2b) T(Acb32a) T(AcB32a2b) T(AcB32a4b) T(Acb48a) T(AcB48a2b) T(AcB48a4b) T(Acb64a) T(AcB64a2b) \
  T(AcB64a4b) T(cBa2b) T(cBa4b) T(aBdc32b) T(aBdC32b2c) T(aBdC32b4c) T(aBdc48b) T(aBdC48b2c) T(aBdC48b4c) T(aBdc64b) \
  T(aBdC64b2c) T(aBdC64b4c) T(adcb) T(adCb2c) T(adCb4c) T(AcdB32a2b) T(AcdB32a4b) T(Acdb48a) T(AcdB48a2b) \
  T(AcdB48a4b) T(Acdb64a) T(AcdB64a2b) T(AcdB64a4b) T(cdBa2b) T(cdBa4b) T(aBdeC32b2c) T(aBdeC32b4c) T(aBdec48b) \
  T(aBdeC48b2c) T(aBdeC48b4c) T(aBdec64b) T(aBdeC64b2c) T(aBdeC64b4c) T(adecb) T(adeCb2c) T(adeCb4c) T(Acdeb32a) \
  T(AcdeB32a2b) T(AcdeB32a4b) T(Acdeb48a) T(AcdeB48a2b) T(AcdeB48a4b) T(Acdeb64a) T(AcdeB64a2b) T(AcdeB64a4b) \
  T(cdeBa2b) T(cdeBa4b) T(aBdefc32b) T(aBdefC32b2c) T(aBdefC32b4c) T(aBdefc48b) T(aBdefC48b2c) T(aBdefC48b4c) \
  T(aBdefc64b) T(aBdefC64b2c) T(aBdefC64b4c) T(adefcb) T(adefCb2c) T(adefCb4c) T(AB16b32a4b) T(AB16b48a4b) \
  T(AB16b64a4b) T(AB16b16a2b) T(AB16b32a2b) T(AB16b48a2b) T(AB16b64a2b) T(ABc16b32a4b) T(ABc16b48a4b) T(ABc16b64a4b) \
  T(ABc16b32a2b) T(ABc16b48a2b) T(ABc16b64a2b) T(ABcd16b32a4b) T(ABcd16b48a4b) T(ABcd16b64a4b) T(ABcd16b32a2b) \
  T(ABcd16b48a2b) T(ABcd16b64a2b) T(ABcde16b32a4b) T(ABcde16b48a4b) T(ABcde16b64a4b) T(ABcde16b32a2b) \
  T(ABcde16b48a2b) T(ABcde16b64a2b) T(ABc32a16b) T(ABcd32a16b) T(ABcde32a16b) T(AB48a16b) T(AB48a32b) T(ABc40a16b) \
  T(ABc40a32b) T(aBC48b16c) T(aBC48b32c) T(ABcd40a16b) T(ABcd40a32b) T(abCd32c) T(abdCe32c) T(abdCE32c2e) \
  T(BA16a16b2a) T(BA16a32b2a) T(BA16a48b2a) T(BA16a64b2a) T(BA16a16b4a) T(BA16a32b4a) T(BA16a48b4a) T(BA16a64b4a) \
  T(ABcd8a2b) T(aBdeC16c16b2c) T(aBdeC16c16b4c) T(aBdefC16c16b2c) T(AcB16b16a2b) T(AcB16b16a4b) T(AcdB16b16a2b) \
  T(AcdB16b16a4b) T(AcdeB16b16a2b) T(aBdefC16c16b4c) T(AcdeB16b16a4b) T(AcB16b32a2b) T(AcB16b32a4b) T(AcB16b48a2b) \
  T(AcB16b48a4b) T(AcB16b64a2b) T(AcB16b64a4b) T(aBdC16c16b2c) T(aBdC16c16b4c) T(aBdC16c32b2c) T(aBdC16c32b4c) \
  T(aBdC16c48b2c) T(aBdC16c48b4c) T(aBdC16c64b2c) T(aBdC16c64b4c) T(AcdB16b32a2b) T(AcdB16b32a4b) T(AcdB16b48a2b) \
  T(AcdB16b48a4b) T(AcdB16b64a2b) T(AcdB16b64a4b) T(aBdeC16c32b2c) T(aBdeC16c32b4c) T(aBdeC16c48b2c) T(aBdeC16c48b4c) \
  T(aBdeC16c64b2c) T(aBdeC16c64b4c) T(AcdeB16b32a2b) T(AcdeB16b32a4b) T(AcdeB16b48a2b) T(AcdeB16b48a4b) \
  T(AcdeB16b64a2b) T(AcdeB16b64a4b) T(aBdefC16c32b2c) T(aBdefC16c32b4c) T(aBdefC16c48b2c) T(aBdefC16c48b4c) \
  T(aBdefC16c64b2c) T(aBdefC16c64b4c) T(decbA16a) T(ABc4a2b) T(ABc8a2b) T(aBCd8b2c) T(ABcde4a2b) T(ABcde8a2b) \
  T(ABcde40a16b) T(ABcde40a32b) T(aBCde8b2c) T(ABcde4a8b8a2b) T(ABcd4a8b8a2b) T(ABc4a8b8a2b) T(aBCdef4b8c8b2c) \
  T(aBCde4b8c8b2c) T(aBCd4b8c8b2c) T(BAcde4b8a8b2a) T(BAcd4b8a8b2a) T(BAc4b8a8b2a) T(aCBdef4c8b8c2b) T(aCBde4c8b8c2b) \
  T(aCBd4c8b8c2b) T(aBCdef8b2c) T(AB32a16b) T(AB32a32b) T(BA4b8a8b2a) T(BA4b8a8b4a) T(aBC32b16c) T(aBC32b32c) \
  T(aCB4c8b8c2b) T(aCB4c8b8c4b) T(ABcd4a2b) T(ABc2b8a16b4a) T(ABcd2b8a16b4a) T(ABcde2b8a16b4a) T(ABc2a8b16a4b) \
  T(ABc2a8b16a2b) T(ABc2b32a8b) T(ABcd2a8b16a4b) T(ABcd2a8b16a2b) T(aCBd2c8b16c2b) T(ABcd2b32a8b) T(aBCd2c8b16c2b) \
  T(ABcde2a8b16a4b) T(ABcde2a8b16a2b) T(aCBde2c8b16c2b) T(ABcde2b32a8b) T(aBC2b8c16b2c) T(aBCd2b8c16b2c) \
  T(aBCde2b8c16b2c) T(aBCdef2b8c16b2c) T(BAcde2b8a16b4a) T(BAcd2b8a16b4a) T(BAc2b8a16b4a) T(BAcde2b8a16b2a) \
  T(BAcd2b8a16b2a) T(BAc2b8a16b2a) T(aBCde2c8b16c2b) T(aBCdef2c8b16c2b) T(aCBdef2c8b16c2b) T(aBCd2b8c16b4c) \
  T(aBCde2b8c16b4c) T(BA4b8a16b2a) T(BA4b8a16b4a) T(aCB4c8b16c2b) T(aCB4c8b16c4b) T(BA16a16b) T(BA16a32b) T(BA16a48b) \
  T(BA16a64b) T(aCB16c2b) T(aCB16c4b) T(BA16b2a) T(BA16b4a) T(aBC16b16c) T(aBC16b32c) T(AB16a16b) T(AB16a32b) T(adbc) \
  T(ABcde16a16b2a) T(aBCdef16b16c2b)

/* Activations: batch n, time t, channels c; depth, height and width. */
#define TENON_DNNL_DATA_ALIASES(A) \
  A(x, a) A(nc, ab) A(cn, ba) A(tn, ab) A(nt, ba) A(ncw, abc) A(nwc, acb) A(nchw, abcd) A(nhwc, acdb) A(chwn, bcda) \
  A(ncdhw, abcde) A(ndhwc, acdeb) A(tnc, abc) A(ntc, bac) A(nCw4c, aBc4b) A(nCw8c, aBc8b) A(nCw16c, aBc16b) \
  A(nCw32c, aBc32b) A(nChw4c, aBcd4b) A(nChw8c, aBcd8b) A(nChw16c, aBcd16b) A(nChw32c, aBcd32b) A(nCdhw4c, aBcde4b) \
  A(nCdhw8c, aBcde8b) A(nCdhw16c, aBcde16b) A(nCdhw32c, aBcde32b) A(NCw16n16c, ABc16a16b) A(NCw32n16c, ABc32a16b) \
  A(NCw32n32c, ABc32a32b) A(NCw40n16c, ABc40a16b) A(NCw40n32c, ABc40a32b) A(NCw2c32n8c, ABc2b32a8b) \
  A(NChw16n16c, ABcd16a16b) A(NChw32n16c, ABcd32a16b) A(NChw32n32c, ABcd32a32b) A(NChw40n16c, ABcd40a16b) \
  A(NChw40n32c, ABcd40a32b) A(NChw2c32n8c, ABcd2b32a8b) A(NCdhw16n16c, ABcde16a16b) A(NCdhw32n16c, ABcde32a16b) \
  A(NCdhw32n32c, ABcde32a32b) A(NCdhw40n16c, ABcde40a16b) A(NCdhw40n32c, ABcde40a32b) A(NCdhw2c32n8c, ABcde2b32a8b)

/* Recurrent networks: layers l, directions d, inputs i, gates g, outputs o. */
#define TENON_DNNL_RNN_ALIASES(A) \
  A(ldnc, abcd) A(ldigo, abcde) A(ldgoi, abdec) A(ldio, abcd) A(ldoi, abdc) A(ldgo, abcd) A(ldOi32o, abDc32d) \
  A(ldOI32o4i, abDC32d4c) A(ldIo32i, abCd32c) A(ldgOi32o, abdEc32e) A(ldgOI32o2i, abdEC32e2c) \
  A(ldgOI32o4i, abdEC32e4c) A(ldgIo32i, abdCe32c) A(ldgIO32i2o, abdCE32c2e)

/* Weights: outputs o, inputs i; depth, height and width. */
#define TENON_DNNL_WEIGHTS_ALIASES(A) \
  A(oi, ab) A(io, ba) A(oiw, abc) A(owi, acb) A(wio, cba) A(iwo, bca) A(oihw, abcd) A(hwio, cdba) A(ohwi, acdb) \
  A(ihwo, bcda) A(iohw, bacd) A(oidhw, abcde) A(iodhw, bacde) A(dhwio, cdeba) A(odhwi, acdeb) A(idhwo, bcdea) \
  A(OI16i16o, AB16b16a) A(OI16i32o, AB16b32a) A(OI16i64o, AB16b64a) A(OI8i16o2i, AB8b16a2b) A(OI8i32o2i, AB8b32a2b) \
  A(OI8i64o2i, AB8b64a2b) A(OI4i16o4i, AB4b16a4b) A(OI4i32o4i, AB4b32a4b) A(OI4i64o4i, AB4b64a4b) \
  A(OI16i16o2i, AB16b16a2b) A(OI16i16o4i, AB16b16a4b) A(OI16i32o2i, AB16b32a2b) A(OI16i32o4i, AB16b32a4b) \
  A(OI16i48o2i, AB16b48a2b) A(OI16i48o4i, AB16b48a4b) A(OI16i64o2i, AB16b64a2b) A(OI16i64o4i, AB16b64a4b) \
  A(IOw16o16i, BAc16a16b) A(IOw16i16o, BAc16b16a) A(IOw8o16i2o, BAc8a16b2a) A(IOw4i8o8i4o, BAc4b8a8b4a) \
  A(IOw4i8o8i2o, BAc4b8a8b2a) A(IOw2i8o16i4o, BAc2b8a16b4a) A(IOw2i8o16i2o, BAc2b8a16b2a) A(IOhw16o16i, BAcd16a16b) \
  A(IOhw16i16o, BAcd16b16a) A(IOhw8o16i2o, BAcd8a16b2a) A(IOhw4i8o8i4o, BAcd4b8a8b4a) A(IOhw4i8o8i2o, BAcd4b8a8b2a) \
  A(IOhw2i8o16i4o, BAcd2b8a16b4a) A(IOhw2i8o16i2o, BAcd2b8a16b2a) A(IOdhw16o16i, BAcde16a16b) \
  A(IOdhw16i16o, BAcde16b16a) A(IOdhw8o16i2o, BAcde8a16b2a) A(IOdhw4i8o8i4o, BAcde4b8a8b4a) \
  A(IOdhw4i8o8i2o, BAcde4b8a8b2a) A(IOdhw2i8o16i4o, BAcde2b8a16b4a) A(IOdhw2i8o16i2o, BAcde2b8a16b2a) \
  A(OIw16i16o, ABc16b16a) A(OIw16i32o, ABc16b32a) A(OIw16i64o, ABc16b64a) A(OIw16o16i, ABc16a16b) \
  A(OIw4i16o4i, ABc4b16a4b) A(OIw4i32o4i, ABc4b32a4b) A(OIw4i64o4i, ABc4b64a4b) A(OIw2i8o4i, ABc2b8a4b) \
  A(OIw16i16o2i, ABc16b16a2b) A(OIw16i16o4i, ABc16b16a4b) A(OIw16i32o2i, ABc16b32a2b) A(OIw16i32o4i, ABc16b32a4b) \
  A(OIw16i48o2i, ABc16b48a2b) A(OIw16i48o4i, ABc16b48a4b) A(OIw16i64o2i, ABc16b64a2b) A(OIw16i64o4i, ABc16b64a4b) \
  A(OIw16o16i2o, ABc16a16b2a) A(OIw4i4o, ABc4b4a) A(OIw4o4i, ABc4a4b) A(OIw8i16o2i, ABc8b16a2b) \
  A(OIw8i32o2i, ABc8b32a2b) A(OIw8i64o2i, ABc8b64a2b) A(OIw8i8o, ABc8b8a) A(OIw8o16i2o, ABc8a16b2a) \
  A(OIw8o8i, ABc8a8b) A(OIw8o4i, ABc8a4b) A(OIw4o8i8o4i, ABc4a8b8a4b) A(OIw4o8i8o2i, ABc4a8b8a2b) \
  A(OIw2i8o16i4o, ABc2b8a16b4a) A(OIw2o8i16o4i, ABc2a8b16a4b) A(OIw2o8i16o2i, ABc2a8b16a2b) A(OIhw16i16o, ABcd16b16a) \
  A(OIhw16i32o, ABcd16b32a) A(OIhw16i64o, ABcd16b64a) A(OIhw16o16i, ABcd16a16b) A(OIhw4i16o4i, ABcd4b16a4b) \
  A(OIhw4i32o4i, ABcd4b32a4b) A(OIhw4i64o4i, ABcd4b64a4b) A(OIhw2i8o4i, ABcd2b8a4b) A(OIhw16i16o2i, ABcd16b16a2b) \
  A(OIhw16i16o4i, ABcd16b16a4b) A(OIhw16i32o2i, ABcd16b32a2b) A(OIhw16i32o4i, ABcd16b32a4b) \
  A(OIhw16i48o2i, ABcd16b48a2b) A(OIhw16i48o4i, ABcd16b48a4b) A(OIhw16i64o2i, ABcd16b64a2b) \
  A(OIhw16i64o4i, ABcd16b64a4b) A(OIhw16o16i2o, ABcd16a16b2a) A(OIhw4i4o, ABcd4b4a) A(OIhw4o4i, ABcd4a4b) \
  A(OIhw8i16o2i, ABcd8b16a2b) A(OIhw8i32o2i, ABcd8b32a2b) A(OIhw8i64o2i, ABcd8b64a2b) A(OIhw8i8o, ABcd8b8a) \
  A(OIhw8o16i2o, ABcd8a16b2a) A(OIhw8o8i, ABcd8a8b) A(OIhw8o4i, ABcd8a4b) A(OIhw4o8i8o4i, ABcd4a8b8a4b) \
  A(OIhw4o8i8o2i, ABcd4a8b8a2b) A(OIhw2i8o16i4o, ABcd2b8a16b4a) A(OIhw2o8i16o4i, ABcd2a8b16a4b) \
  A(OIhw2o8i16o2i, ABcd2a8b16a2b) A(OIdhw16i16o, ABcde16b16a) A(OIdhw16i32o, ABcde16b32a) A(OIdhw16i64o, ABcde16b64a) \
  A(OIdhw16o16i, ABcde16a16b) A(OIdhw4i16o4i, ABcde4b16a4b) A(OIdhw4i32o4i, ABcde4b32a4b) \
  A(OIdhw4i64o4i, ABcde4b64a4b) A(OIdhw2i8o4i, ABcde2b8a4b) A(OIdhw16i16o2i, ABcde16b16a2b) \
  A(OIdhw16i16o4i, ABcde16b16a4b) A(OIdhw16i32o2i, ABcde16b32a2b) A(OIdhw16i32o4i, ABcde16b32a4b) \
  A(OIdhw16i48o2i, ABcde16b48a2b) A(OIdhw16i48o4i, ABcde16b48a4b) A(OIdhw16i64o2i, ABcde16b64a2b) \
  A(OIdhw16i64o4i, ABcde16b64a4b) A(OIdhw16o16i2o, ABcde16a16b2a) A(OIdhw4i4o, ABcde4b4a) A(OIdhw4o4i, ABcde4a4b) \
  A(OIdhw8i16o2i, ABcde8b16a2b) A(OIdhw8i32o2i, ABcde8b32a2b) A(OIdhw8i64o2i, ABcde8b64a2b) A(OIdhw8i8o, ABcde8b8a) \
  A(OIdhw8o16i2o, ABcde8a16b2a) A(OIdhw8o8i, ABcde8a8b) A(OIdhw8o4i, ABcde8a4b) A(OIdhw4o8i8o4i, ABcde4a8b8a4b) \
  A(OIdhw4o8i8o2i, ABcde4a8b8a2b) A(OIdhw2i8o16i4o, ABcde2b8a16b4a) A(OIdhw2o8i16o4i, ABcde2a8b16a4b) \
  A(OIdhw2o8i16o2i, ABcde2a8b16a2b) A(OIhw2o8i8o2i, ABcd2a8b8a2b) A(Oiw4o, Abc4a) A(Oiw16o, Abc16a) A(Oihw4o, Abcd4a) \
  A(Oihw16o, Abcd16a) A(Oidhw4o, Abcde4a) A(Oidhw16o, Abcde16a) A(Owi4o, Acb4a) A(Owi8o, Acb8a) A(Owi16o, Acb16a) \
  A(Owi32o, Acb32a) A(Owi48o, Acb48a) A(Owi64o, Acb64a) A(Ohwi4o, Acdb4a) A(Ohwi8o, Acdb8a) A(Ohwi16o, Acdb16a) \
  A(Ohwi32o, Acdb32a) A(Ohwi48o, Acdb48a) A(Ohwi64o, Acdb64a) A(Odhwi4o, Acdeb4a) A(Odhwi8o, Acdeb8a) \
  A(Odhwi16o, Acdeb16a) A(Odhwi32o, Acdeb32a) A(Odhwi48o, Acdeb48a) A(Odhwi64o, Acdeb64a) A(OwI16o2i, AcB16a2b) \
  A(OwI16o4i, AcB16a4b) A(OwI32o2i, AcB32a2b) A(OwI32o4i, AcB32a4b) A(OwI48o2i, AcB48a2b) A(OwI48o4i, AcB48a4b) \
  A(OwI64o2i, AcB64a2b) A(OwI64o4i, AcB64a4b) A(OwI16i16o2i, AcB16b16a2b) A(OwI16i16o4i, AcB16b16a4b) \
  A(OwI16i32o2i, AcB16b32a2b) A(OwI16i32o4i, AcB16b32a4b) A(OwI16i48o2i, AcB16b48a2b) A(OwI16i48o4i, AcB16b48a4b) \
  A(OwI16i64o2i, AcB16b64a2b) A(OwI16i64o4i, AcB16b64a4b) A(OhwI16o2i, AcdB16a2b) A(OhwI16o4i, AcdB16a4b) \
  A(OhwI32o2i, AcdB32a2b) A(OhwI32o4i, AcdB32a4b) A(OhwI48o2i, AcdB48a2b) A(OhwI48o4i, AcdB48a4b) \
  A(OhwI64o2i, AcdB64a2b) A(OhwI64o4i, AcdB64a4b) A(OhwI16i16o2i, AcdB16b16a2b) A(OhwI16i16o4i, AcdB16b16a4b) \
  A(OhwI16i32o2i, AcdB16b32a2b) A(OhwI16i32o4i, AcdB16b32a4b) A(OhwI16i48o2i, AcdB16b48a2b) \
  A(OhwI16i48o4i, AcdB16b48a4b) A(OhwI16i64o2i, AcdB16b64a2b) A(OhwI16i64o4i, AcdB16b64a4b) A(OdhwI16o2i, AcdeB16a2b) \
  A(OdhwI16o4i, AcdeB16a4b) A(OdhwI32o2i, AcdeB32a2b) A(OdhwI32o4i, AcdeB32a4b) A(OdhwI48o2i, AcdeB48a2b) \
  A(OdhwI48o4i, AcdeB48a4b) A(OdhwI64o2i, AcdeB64a2b) A(OdhwI64o4i, AcdeB64a4b) A(OdhwI16i16o2i, AcdeB16b16a2b) \
  A(OdhwI16i16o4i, AcdeB16b16a4b) A(OdhwI16i32o2i, AcdeB16b32a2b) A(OdhwI16i32o4i, AcdeB16b32a4b) \
  A(OdhwI16i48o2i, AcdeB16b48a2b) A(OdhwI16i48o4i, AcdeB16b48a4b) A(OdhwI16i64o2i, AcdeB16b64a2b) \
  A(OdhwI16i64o4i, AcdeB16b64a4b) A(OhwI32o, Acdb32a) A(Owhi16o, Adcb16a) A(wIo2i, cBa2b) A(wIo4i, cBa4b) \
  A(hwIo2i, cdBa2b) A(hwIo4i, cdBa4b) A(dhwIo2i, cdeBa2b) A(dhwIo4i, cdeBa4b)

/* The same with groups g. As in oneDNN, gIOhw2i8o16i2o and gIOdhw2i8o16i2o in fact put outputs before inputs. */
#define TENON_DNNL_GROUPED_ALIASES(A) \
  A(goiw, abcd) A(gowi, abdc) A(wigo, dcab) A(gwio, adcb) A(goihw, abcde) A(gohwi, abdec) A(hwigo, decab) \
  A(giohw, acbde) A(ghwio, adecb) A(goidhw, abcdef) A(godhwi, abdefc) A(giodhw, acbdef) A(dhwigo, defcab) \
  A(gdhwio, adefcb) A(Goiw4g, Abcd4a) A(Goiw8g, Abcd8a) A(Goiw16g, Abcd16a) A(Goiw32g, Abcd32a) A(Goihw4g, Abcde4a) \
  A(Goihw8g, Abcde8a) A(Goihw16g, Abcde16a) A(Goihw32g, Abcde32a) A(Goidhw16g, Abcdef16a) A(Goidhw32g, Abcdef32a) \
  A(hwioG16g, decbA16a) A(gIOw16o16i, aCBd16b16c) A(gIOw16i16o, aCBd16c16b) A(gIOw8o16i2o, aCBd8b16c2b) \
  A(gIOw4i8o8i4o, aCBd4c8b8c4b) A(gIOw4i8o8i2o, aCBd4c8b8c2b) A(gIOw2i8o16i2o, aCBd2c8b16c2b) \
  A(gIOhw16o16i, aCBde16b16c) A(gIOhw16i16o, aCBde16c16b) A(gIOhw8o16i2o, aCBde8b16c2b) \
  A(gIOhw4i8o8i4o, aCBde4c8b8c4b) A(gIOhw4i8o8i2o, aCBde4c8b8c2b) A(gIOhw2i8o16i2o, aBCde2c8b16c2b) \
  A(gIOdhw16o16i, aCBdef16b16c) A(gIOdhw16i16o, aCBdef16c16b) A(gIOdhw8o16i2o, aCBdef8b16c2b) \
  A(gIOdhw4i8o8i4o, aCBdef4c8b8c4b) A(gIOdhw4i8o8i2o, aCBdef4c8b8c2b) A(gIOdhw2i8o16i2o, aBCdef2c8b16c2b) \
  A(gOIw16i16o, aBCd16c16b) A(gOIw16o16i, aBCd16b16c) A(gOIw4i16o4i, aBCd4c16b4c) A(gOIw2i8o4i, aBCd2c8b4c) \
  A(gOIw16i16o4i, aBCd16c16b4c) A(gOIw16i16o2i, aBCd16c16b2c) A(gOIw16o16i2o, aBCd16b16c2b) A(gOIw4i4o, aBCd4c4b) \
  A(gOIw4o4i, aBCd4b4c) A(gOIw8i16o2i, aBCd8c16b2c) A(gOIw8i8o, aBCd8c8b) A(gOIw8o16i2o, aBCd8b16c2b) \
  A(gOIw8o8i, aBCd8b8c) A(gOIw8o4i, aBCd8b4c) A(gOIw2i4o2i, aBCd2c4b2c) A(gOIw2o4i2o, aBCd2b4c2b) \
  A(gOIw4i8o2i, aBCd4c8b2c) A(gOIw4o8i2o, aBCd4b8c2b) A(gOIw4o8i8o4i, aBCd4b8c8b4c) A(gOIw4o8i8o2i, aBCd4b8c8b2c) \
  A(gOIw2o8i16o2i, aBCd2b8c16b2c) A(gOIhw16i16o, aBCde16c16b) A(gOIhw16o16i, aBCde16b16c) \
  A(gOIhw4i16o4i, aBCde4c16b4c) A(gOIhw2i8o4i, aBCde2c8b4c) A(gOIhw16i16o4i, aBCde16c16b4c) \
  A(gOIhw16i16o2i, aBCde16c16b2c) A(gOIhw16o16i2o, aBCde16b16c2b) A(gOIhw4i4o, aBCde4c4b) A(gOIhw4o4i, aBCde4b4c) \
  A(gOIhw8i16o2i, aBCde8c16b2c) A(gOIhw8i8o, aBCde8c8b) A(gOIhw8o16i2o, aBCde8b16c2b) A(gOIhw8o8i, aBCde8b8c) \
  A(gOIhw8o4i, aBCde8b4c) A(gOIhw2i4o2i, aBCde2c4b2c) A(gOIhw2o4i2o, aBCde2b4c2b) A(gOIhw4i8o2i, aBCde4c8b2c) \
  A(gOIhw4o8i2o, aBCde4b8c2b) A(gOIhw4o8i8o4i, aBCde4b8c8b4c) A(gOIhw4o8i8o2i, aBCde4b8c8b2c) \
  A(gOIhw2o8i16o2i, aBCde2b8c16b2c) A(gOIdhw16i16o, aBCdef16c16b) A(gOIdhw16o16i, aBCdef16b16c) \
  A(gOIdhw4i16o4i, aBCdef4c16b4c) A(gOIdhw2i8o4i, aBCdef2c8b4c) A(gOIdhw16i16o4i, aBCdef16c16b4c) \
  A(gOIdhw16i16o2i, aBCdef16c16b2c) A(gOIdhw16o16i2o, aBCdef16b16c2b) A(gOIdhw4i4o, aBCdef4c4b) \
  A(gOIdhw4o4i, aBCdef4b4c) A(gOIdhw8i16o2i, aBCdef8c16b2c) A(gOIdhw8i8o, aBCdef8c8b) A(gOIdhw8o16i2o, aBCdef8b16c2b) \
  A(gOIdhw8o8i, aBCdef8b8c) A(gOIdhw8o4i, aBCdef8b4c) A(gOIdhw2i4o2i, aBCdef2c4b2c) A(gOIdhw2o4i2o, aBCdef2b4c2b) \
  A(gOIdhw4i8o2i, aBCdef4c8b2c) A(gOIdhw4o8i2o, aBCdef4b8c2b) A(gOIdhw4o8i8o4i, aBCdef4b8c8b4c) \
  A(gOIdhw4o8i8o2i, aBCdef4b8c8b2c) A(gOIdhw2o8i16o2i, aBCdef2b8c16b2c) A(gOIw2o8i16o4i, aBCd2b8c16b4c) \
  A(gOIhw2o8i16o4i, aBCde2b8c16b4c) A(gOIhw2o8i8o2i, aBCde2b8c8b2c) A(gOiw4o, aBcd4b) A(gOiw16o, aBcd16b) \
  A(gOihw4o, aBcde4b) A(gOihw16o, aBcde16b) A(gOidhw4o, aBcdef4b) A(gOidhw16o, aBcdef16b) A(gOwi4o, aBdc4b) \
  A(gOwi8o, aBdc8b) A(gOwi16o, aBdc16b) A(gOwi32o, aBdc32b) A(gOwi48o, aBdc48b) A(gOwi64o, aBdc64b) \
  A(gOhwi4o, aBdec4b) A(gOhwi8o, aBdec8b) A(gOhwi16o, aBdec16b) A(gOhwi32o, aBdec32b) A(gOhwi48o, aBdec48b) \
  A(gOhwi64o, aBdec64b) A(gOdhwi4o, aBdefc4b) A(gOdhwi8o, aBdefc8b) A(gOdhwi16o, aBdefc16b) A(gOdhwi32o, aBdefc32b) \
  A(gOdhwi48o, aBdefc48b) A(gOdhwi64o, aBdefc64b) A(gOwI16o2i, aBdC16b2c) A(gOwI16o4i, aBdC16b4c) \
  A(gOwI32o2i, aBdC32b2c) A(gOwI32o4i, aBdC32b4c) A(gOwI48o2i, aBdC48b2c) A(gOwI48o4i, aBdC48b4c) \
  A(gOwI64o2i, aBdC64b2c) A(gOwI64o4i, aBdC64b4c) A(gOwI16i16o2i, aBdC16c16b2c) A(gOwI16i16o4i, aBdC16c16b4c) \
  A(gOwI16i32o2i, aBdC16c32b2c) A(gOwI16i32o4i, aBdC16c32b4c) A(gOwI16i48o2i, aBdC16c48b2c) \
  A(gOwI16i48o4i, aBdC16c48b4c) A(gOwI16i64o2i, aBdC16c64b2c) A(gOwI16i64o4i, aBdC16c64b4c) A(gOhwI16o2i, aBdeC16b2c) \
  A(gOhwI16o4i, aBdeC16b4c) A(gOhwI32o2i, aBdeC32b2c) A(gOhwI32o4i, aBdeC32b4c) A(gOhwI48o2i, aBdeC48b2c) \
  A(gOhwI48o4i, aBdeC48b4c) A(gOhwI64o2i, aBdeC64b2c) A(gOhwI64o4i, aBdeC64b4c) A(gOhwI16i16o2i, aBdeC16c16b2c) \
  A(gOhwI16i16o4i, aBdeC16c16b4c) A(gOhwI16i32o2i, aBdeC16c32b2c) A(gOhwI16i32o4i, aBdeC16c32b4c) \
  A(gOhwI16i48o2i, aBdeC16c48b2c) A(gOhwI16i48o4i, aBdeC16c48b4c) A(gOhwI16i64o2i, aBdeC16c64b2c) \
  A(gOhwI16i64o4i, aBdeC16c64b4c) A(gOdhwI16o2i, aBdefC16b2c) A(gOdhwI16o4i, aBdefC16b4c) A(gOdhwI32o2i, aBdefC32b2c) \
  A(gOdhwI32o4i, aBdefC32b4c) A(gOdhwI48o2i, aBdefC48b2c) A(gOdhwI48o4i, aBdefC48b4c) A(gOdhwI64o2i, aBdefC64b2c) \
  A(gOdhwI64o4i, aBdefC64b4c) A(gOdhwI16i16o2i, aBdefC16c16b2c) A(gOdhwI16i16o4i, aBdefC16c16b4c) \
  A(gOdhwI16i32o2i, aBdefC16c32b2c) A(gOdhwI16i32o4i, aBdefC16c32b4c) A(gOdhwI16i48o2i, aBdefC16c48b2c) \
  A(gOdhwI16i48o4i, aBdefC16c48b4c) A(gOdhwI16i64o2i, aBdefC16c64b2c) A(gOdhwI16i64o4i, aBdefC16c64b4c) \
  A(gOhwI32o, aBdec32b) A(gOwhi16o, aBedc16b) A(gwIo2i, adCb2c) A(gwIo4i, adCb4c) A(ghwIo2i, adeCb2c) \
  A(ghwIo4i, adeCb4c) A(gdhwIo2i, adefCb2c) A(gdhwIo4i, adefCb4c)

/* Other names for the tags above, in the letters of a field. */
#define TENON_DNNL_TAG_ALIASES(A) \
  TENON_DNNL_DATA_ALIASES(A) TENON_DNNL_RNN_ALIASES(A) TENON_DNNL_WEIGHTS_ALIASES(A) TENON_DNNL_GROUPED_ALIASES(A)

/* clang-format on */
