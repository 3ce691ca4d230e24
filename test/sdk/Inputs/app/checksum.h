#pragma once

int checksum(int Count);
