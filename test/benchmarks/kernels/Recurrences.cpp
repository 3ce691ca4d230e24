//===- Recurrences.cpp - Loops with a serial part beside a parallel one ---===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

KERNEL void squaresAndProducts(uint32_t *Products, uint32_t *Squares,
                               const uint32_t *X, int N) {
  for (int I = 1; I < N; I++) {
    Squares[I] = X[I] * X[I] + 3;
    Products[I] = Products[I - 1] * X[I];
  }
}
ARGUMENTS(squaresAndProducts, values(1, 9), output(),
          values(1, 999).overlapping(-1), N);

KERNEL void grayWithHistogram(uint8_t *Gray, const uint8_t *Rgb,
                              uint32_t *Histogram, int NumPixels) {
  for (int I = 0; I < NumPixels; I++) {
    int Luma =
        (77 * Rgb[3 * I] + 150 * Rgb[3 * I + 1] + 29 * Rgb[3 * I + 2]) >> 8;
    Gray[I] = uint8_t(Luma);
    Histogram[Luma]++;
  }
}
ARGUMENTS(grayWithHistogram, output().times(3),
          values(0, 255).times(3).overlapping(0), output().length(256), N);

KERNEL void quantizeAndCount(int16_t *Levels, const float *Samples,
                             unsigned *Counts, float Step, size_t N) {
  for (size_t I = 0; I < N; I++) {
    int Level = int(Samples[I] / Step + 128.5F);
    Level = std::min(std::max(Level, 0), 255);
    Levels[I] = int16_t(Level - 128);
    Counts[Level]++;
  }
}
ARGUMENTS(quantizeAndCount, output(), values(-1, 1), output().length(256),
          0.0075F, Size);

KERNEL uint32_t lowercaseAndHash(char *Out, const char *Name, size_t Length) {
  uint32_t Hash = 5381;
  for (size_t I = 0; I < Length; I++) {
    char Letter = Name[I];
    if (Letter >= 'A' && Letter <= 'Z')
      Letter += 'a' - 'A';
    Out[I] = Letter;
    Hash = Hash * 33 + uint8_t(Letter);
  }
  return Hash;
}
ARGUMENTS(lowercaseAndHash, output(), values('0', 'z').overlapping(0), Size);

KERNEL uint32_t blendWithChecksum(uint8_t *Out, const uint8_t *Front,
                                  const uint8_t *Back, const uint8_t *Alpha,
                                  unsigned N) {
  uint32_t Low = 1, High = 0;
  for (unsigned I = 0; I < N; I++) {
    Out[I] = uint8_t((Front[I] * Alpha[I] + Back[I] * (255 - Alpha[I])) / 255);
    Low += Out[I];
    High += Low;
  }
  return High << 16 ^ Low;
}
ARGUMENTS(blendWithChecksum, output(), values(0, 255).overlapping(-1),
          values(0, 255), values(0, 255), unsigned(N));

KERNEL uint32_t unmaskWithCrc(uint8_t *Out, const uint8_t *In,
                              const uint8_t *Key, const uint32_t *Table,
                              size_t N) {
  uint32_t Crc = ~0U;
  for (size_t I = 0; I < N; I++) {
    Out[I] = In[I] ^ Key[I];
    Crc = Table[(Crc ^ In[I]) & 0xFF] ^ (Crc >> 8);
  }
  return ~Crc;
}
ARGUMENTS(unmaskWithCrc, output(), values(0, 255), values(0, 255),
          values(0, 4e9).length(256), Size);

KERNEL float normalizeAndMeasure(float *X, float *Y, const float *Dx,
                                 const float *Dy, int N) {
  float Total = 0;
  for (int I = 0; I < N; I++) {
    float Length = std::fabs(Dx[I]) + std::fabs(Dy[I]);
    X[I] = Dx[I] / Length;
    Y[I] = Dy[I] / Length;
    Total += Length;
  }
  return Total;
}
ARGUMENTS(normalizeAndMeasure, output(), output(), values(1, 2).overlapping(-1),
          values(1, 2), N);

KERNEL double relaxWithResidual(double *Next, const double *Current,
                                const double *Source, const double *Diagonal,
                                size_t N) {
  double Residual = 0;
  for (size_t I = 1; I + 1 < N; I++) {
    Next[I] = (Source[I] + Current[I - 1] + Current[I + 1]) / Diagonal[I];
    double Change = Next[I] - Current[I];
    Residual += Change * Change;
  }
  return Residual;
}
ARGUMENTS(relaxWithResidual, output(), values(0, 1).overlapping(0),
          values(0, 1), values(3, 4), Size);

KERNEL float softClipWithEnvelope(float *Out, const float *In, float Drive,
                                  int N) {
  float Envelope = 0;
  for (int I = 0; I < N; I++) {
    float X = In[I] * Drive;
    Out[I] = X * (27 + X * X) / (27 + 9 * X * X);
    Envelope = 0.99F * Envelope + 0.01F * std::fabs(In[I]);
  }
  return Envelope;
}
ARGUMENTS(softClipWithEnvelope, output(), values(-1, 1).overlapping(0), 2.5F,
          N);

KERNEL uint32_t ditherToPcm(int16_t *Pcm, const float *Samples, uint32_t Seed,
                            int N) {
  for (int I = 0; I < N; I++) {
    Seed = Seed * 1664525 + 1013904223;
    float Noise = float(int(Seed >> 16) - 32768) / 65536.0F;
    int Value = int(Samples[I] * 32767.0F + Noise);
    Pcm[I] = int16_t(std::min(std::max(Value, -32768), 32767));
  }
  return Seed;
}
ARGUMENTS(ditherToPcm, output(), values(-1.1, 1.1), 7U, N);

KERNEL void layOutRecords(uint32_t *Offsets, uint32_t *Padded,
                          const uint16_t *Widths, const uint16_t *Heights,
                          unsigned N) {
  for (unsigned I = 0; I < N; I++) {
    uint32_t Stride = (Widths[I] * 3U + 15) / 16 * 16;
    Padded[I] = (Stride * Heights[I] + 99) / 100 * 100;
    Offsets[I + 1] = Offsets[I] + Padded[I];
  }
}
ARGUMENTS(layOutRecords, output(), output().overlapping(2), values(1, 99),
          values(1, 99), unsigned(N));

KERNEL void decodeDeltas(float *Out, const int8_t *Deltas, const float *Scales,
                         float Bias, size_t N) {
  int Level = 0;
  for (size_t I = 0; I < N; I++) {
    Level += Deltas[I];
    Out[I] = (float(Level) - Bias) / Scales[I];
  }
}
ARGUMENTS(decodeDeltas, output(), values(-9, 9), values(1, 2), 0.5F, Size);

KERNEL void undoStereoPrediction(int32_t *Samples, float *Out,
                                 const int32_t *Residual, const float *Window,
                                 int N) {
  for (int I = 2; I < N; I++) {
    Samples[I] = Residual[I] + (Samples[I - 2] >> 1);
    Out[I] = float(Residual[I]) * Window[I] / (1 + Window[I]);
  }
}
ARGUMENTS(undoStereoPrediction, output(), output(), values(-999, 999),
          values(0, 1), N);

KERNEL void scatterForces(float *Forces, float *Energy, const float *Distance,
                          const uint8_t *Owner, int N) {
  for (int I = 0; I < N; I++) {
    float Inverse = 1 / (Distance[I] * Distance[I]);
    float Sixth = Inverse * Inverse * Inverse;
    Energy[I] = 4 * Sixth * (Sixth - 1);
    Forces[Owner[I]] += 24 * Sixth * (2 * Sixth - 1) * Inverse;
  }
}
ARGUMENTS(scatterForces, output().length(256), output(), values(1, 2),
          values(0, 255), N);

KERNEL void staggeredUpdate(float *Pressure, float *Flow, const float *Damping,
                            int N) {
  for (int I = 1; I < N - 1; I++) {
    Pressure[I] = Flow[I - 1] * Damping[I];
    Flow[I] = Pressure[I + 1] - Damping[I];
  }
}
ARGUMENTS(staggeredUpdate, values(0, 1), values(0, 1).overlapping(1),
          values(0.1, 0.9), N);

KERNEL void advanceAndDifference(float *Level, float *Slope, const float *Rain,
                                 const float *Drain, size_t N) {
  for (size_t I = 0; I + 1 < N; I++) {
    Level[I] = Rain[I] * Drain[I] + 0.5F * Slope[I];
    Slope[I] = (Level[I + 1] - Level[I]) * Drain[I];
  }
}
ARGUMENTS(advanceAndDifference, values(0, 1), values(0, 1),
          values(0, 1).overlapping(-1), values(0.1, 0.5), Size);

KERNEL void pipelineStages(uint16_t *First, uint16_t *Second, uint16_t *Third,
                           const uint16_t *In, int N) {
  for (int I = 1; I < N; I++) {
    Third[I] = uint16_t((Second[I - 1] + Third[I] + 1) >> 1);
    Second[I] = uint16_t((First[I - 1] * 3 + In[I]) >> 2);
    First[I] = uint16_t(In[I] ^ (In[I] >> 1));
  }
}
ARGUMENTS(pipelineStages, output(), output(), output(),
          values(0, 4095).overlapping(-2), N);

struct Mixer {
  float *Out;
  const float *Left, *Right;
  float LeftGain, RightGain, Power;
  int NumFrames;
};

KERNEL void mixAndMeter(Mixer &M) {
  M.Power = 0;
  for (int I = 0; I < M.NumFrames; I++) {
    float Sample = M.Left[I] * M.LeftGain + M.Right[I] * M.RightGain;
    M.Out[I] = Sample / (1 + std::fabs(Sample));
    M.Power += Sample * Sample;
  }
}
ARGUMENTS(mixAndMeter, Mixer{output(), values(-1, 1).overlapping(0),
                             values(-1, 1), 0.7F, 0.3F, 0, N});

struct Particles {
  std::vector<float> Position, Velocity, Mass;
  double Energy;
};

KERNEL void stepParticles(Particles &P, float Dt) {
  P.Energy = 0;
  for (size_t I = 0; I < P.Position.size(); I++) {
    P.Velocity[I] -= P.Position[I] / P.Mass[I] * Dt;
    P.Position[I] += P.Velocity[I] * Dt;
    P.Energy += 0.5F * P.Mass[I] * P.Velocity[I] * P.Velocity[I];
  }
}
ARGUMENTS(stepParticles,
          Particles{values(-1, 1), values(-1, 1), values(1, 2), 0}, 0.01F);

struct Point {
  float X, Y, Z;
};

KERNEL float projectPoints(std::vector<float> &ScreenX,
                           std::vector<float> &ScreenY,
                           const std::vector<Point> &Points, float Focal) {
  float Depth = 0;
  for (size_t I = 0; I < Points.size(); I++) {
    ScreenX[I] = Focal * Points[I].X / Points[I].Z + 320;
    ScreenY[I] = Focal * Points[I].Y / Points[I].Z + 240;
    Depth += Points[I].Z;
  }
  return Depth;
}
ARGUMENTS(projectPoints, output(), output(), values(1, 9), 500.0F);
