const PRECISION = 512;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?$/;

function bitLength(value: bigint): number {
  return value.toString(2).length;
}

/** A binary number of 512 bits, rounded to the nearest. It is held as a fraction whose denominator is a power of two. */
export class BigFloat {
  private constructor(
    readonly numerator: bigint,
    readonly denominator: bigint,
  ) {}

  static parse(text: string): BigFloat | undefined {
    const [matched, sign, whole, fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
    if (!matched) return undefined;
    return BigFloat.#decimal(BigInt(`${sign}${whole}${fraction}`), Number(exponent) - fraction.length);
  }

  static of(integer: number | bigint): BigFloat {
    return BigFloat.#rounded(BigInt(integer), 1n);
  }

  static #decimal(digits: bigint, exponent: number): BigFloat {
    const power = 10n ** BigInt(Math.abs(exponent));
    return exponent < 0 ? BigFloat.#rounded(digits, power) : BigFloat.#rounded(digits * power, 1n);
  }

  static #rounded(numerator: bigint, denominator: bigint): BigFloat {
    if (numerator === 0n) return new BigFloat(0n, 1n);
    const sign = numerator < 0n === denominator < 0n ? 1n : -1n;
    const top = numerator < 0n ? -numerator : numerator;
    const bottom = denominator < 0n ? -denominator : denominator;
    const scaled = (by: bigint): [bigint, bigint] => (by < 0n ? [top, bottom << -by] : [top << by, bottom]);
    let shift = BigInt(PRECISION - bitLength(top) + bitLength(bottom));
    let [dividend, divisor] = scaled(shift);
    if (bitLength(dividend / divisor) > PRECISION) [dividend, divisor] = scaled(--shift);
    let mantissa = dividend / divisor;
    const twiceRest = 2n * (dividend % divisor);
    if (twiceRest > divisor || (twiceRest === divisor && mantissa % 2n === 1n)) mantissa++;
    return shift < 0n ? new BigFloat((sign * mantissa) << -shift, 1n) : new BigFloat(sign * mantissa, 1n << shift);
  }

  get isInteger(): boolean {
    return this.numerator % this.denominator === 0n;
  }

  negated(): BigFloat {
    return new BigFloat(-this.numerator, this.denominator);
  }

  plus({ numerator, denominator }: BigFloat): BigFloat {
    return BigFloat.#rounded(
      this.numerator * denominator + numerator * this.denominator,
      this.denominator * denominator,
    );
  }

  minus(other: BigFloat): BigFloat {
    return this.plus(other.negated());
  }

  times({ numerator, denominator }: BigFloat): BigFloat {
    return BigFloat.#rounded(this.numerator * numerator, this.denominator * denominator);
  }

  /** The divisor must not be zero. */
  dividedBy({ numerator, denominator }: BigFloat): BigFloat {
    return BigFloat.#rounded(this.numerator * denominator, this.denominator * numerator);
  }

  /** The result has the sign of this number. */
  remainder(divisor: BigFloat): BigFloat {
    const { numerator, denominator } = this.dividedBy(divisor);
    return this.minus(divisor.times(BigFloat.of(numerator / denominator)));
  }

  compare({ numerator, denominator }: BigFloat): number {
    return Math.sign(Number(this.numerator * denominator - numerator * this.denominator));
  }

  toNumber(): number {
    return Number(this.toString());
  }

  /** Prints the fewest decimal places that parse to this number again. */
  toString(): string {
    if (this.isInteger) return String(this.numerator / this.denominator);
    if (this.numerator < 0n) return `-${this.negated().toString()}`;
    const zeros = Math.floor((bitLength(this.denominator) - bitLength(this.numerator)) * Math.log10(2));
    for (let places = Math.max(1, zeros - 1); ; places++) {
      const digits = (2n * this.numerator * 10n ** BigInt(places) + this.denominator) / (2n * this.denominator);
      if (BigFloat.#decimal(digits, -places).compare(this) !== 0) continue;
      const text = String(digits).padStart(places + 1, "0");
      return `${text.slice(0, -places)}.${text.slice(-places)}`;
    }
  }
}
