(** The weights of twoheads.markov.constructions, entry by entry. A matrix is given by its rows,
    each a linear form of the stream. [size] is the book's S. *)

From Twoheads Require Import Model.
Import Markov.

Definition e (i : nat) : vector := fun c => indicator (c =? i).
Definition zero : vector := fun _ => 0.
Definition scale (a : R) (v : vector) : vector := fun c => a * v c.
Definition total (n : nat) (f : nat -> vector) : vector := fun c => Σ (j < n) f j c.
Infix "⊕" := add (at level 50, left associativity).
Infix "⊙" := scale (at level 45, right associativity).

(** The first coordinates hold the symbol, one-hot, so any function of it is a linear form. *)
Definition of_symbol (size : nat) (f : nat -> R) : vector := total size (fun a => f a ⊙ e a).

(** A matrix with the one row r, one with these first rows, and one with [size] rows from the row
    [first] on. *)
Definition only (r : nat) (v : vector) : matrix := fun c => if c =? r then v else zero.
Definition rows (l : list vector) : matrix := fun r => nth r l zero.
Definition block (first size : nat) (row : nat -> vector) : matrix :=
  fun r => if (first <=? r) && (r <? first + size) then row (r - first)%nat else zero.

(** The last head has no positions, and sees the whole past. *)
Definition last_head (Q K V : matrix) : head := {|
  query := Q; key := K; value := V;
  key_positions _ := zero; value_positions _ := zero; sees _ := true |}.

(** A model that ends in that head, and reads out the block that begins at [output]. *)
Definition frame (size d output : nat) (with_start : bool) (table : nat -> vector)
    (front : list layer) (last : head) := {|
  symbols := size; width := d; start := with_start; embedding := table;
  layers := front ++ [{| heads := [last]; steps := [] |}];
  readout s := e (output + s); readout_bias := zero |}.

(** Most models embed the symbol, and a constant 1 in the coordinate [one]. *)
Definition with_constant (one : nat) : nat -> vector := fun a => e a ⊕ e one.

(** A head that sees k lags, from the lag [newest] on. It scores the first of them by [first], each
    older one by ln r more, and each symbol by the form K. The score passes through one [row]. *)
Definition window (one row newest k : nat) (first r : R) (K : vector) (V : matrix) P : head := {|
  query := only row (e one); key := only row K; value := V;
  key_positions j := (first + INR (j - newest) * ln r) ⊙ e row; value_positions := P;
  sees j := (newest <=? j) && (j <? newest + k) |}.
Definition mass (r : R) (k : nat) : R := Σ (j < k) r ^ j.

(** * Attention alone *)
Module Spelling.
Section Spelling.
  Variables (size k : nat).

  (** After the symbol and the output come the constant, q, a_0, and a_1 ... a_k. *)
  Definition one := (2 * size)%nat.
  Definition tally := (2 * size + 1)%nat.
  Definition unit := (2 * size + 2)%nat.
  Definition lag (j : nat) := (2 * size + 3 + j)%nat.

  Definition beta : R := if size =? 2 then 1 else / (8 * (INR size - 1) ^ 2).
  Definition t (a : nat) : R := 1 + beta * INR a.

  Definition spell (omega : R) : head := {|
    query := rows [e one; of_symbol size (fun a => ln (t a))];
    key := rows [of_symbol size (fun a => ln (t a)); -1 ⊙ e one];
    value := block tally 1 (fun _ => of_symbol size (fun a => INR a * (INR a + 1) / (2 * t a)));
    key_positions j := match j with O => ln omega ⊙ e 0 | _ => e 1 end;
    value_positions j := match j with O => / omega ⊙ e unit | S j => e (lag j) end;
    sees j := j <=? k |}.

  (** The book's y, γ, γc and w, with j counted from 0. *)
  Definition y (j : nat) : vector := / beta ⊙ (e (lag j) ⊕ -1 ⊙ e unit).
  Definition gamma (j : nat) := match j with O => / (2 * INR k + 1) ⊙ e one | _ => e unit end.
  Definition gamma_c (j : nat) := match j with O => / (2 * INR k + 1) ⊙ e 1 | S j => y j end.
  Definition w (j : nat) := match j with O => of_symbol size INR | S j => INR k ⊙ y j end.

  (** Layer 2's score is a sum of products, each a form at the query times a form at the key. *)
  Definition two_symbols (r : nat) : vector * vector :=
    match r with
    | O => (-1 ⊙ total k gamma_c, e unit)
    | S j => if j <? k then (2 ⊙ gamma_c j ⊕ -1 ⊙ gamma j, y j)
             else if j =? k then (-2 ⊙ e unit, e tally ⊕ -1 ⊙ total k y) else (zero, zero)
    end.
  Definition any_alphabet (r : nat) : vector * vector :=
    if r <? k then (w r ⊕ / 2 ⊙ e one, y r)
    else if r =? k then (-1 ⊙ e one, e tally) else (zero, zero).

  Definition compare (kappa : R) : head :=
    let products := if size =? 2 then two_symbols else any_alphabet in
    last_head (fun r => kappa ⊙ fst (products r)) (fun r => snd (products r)) (block size size e).
End Spelling.
End Spelling.

Definition attention_only (size k : nat) (kappa delta : R) : model :=
  let omega := delta / (Rmax 1 kappa * (INR size - 1) ^ 2) in
  frame size (2 * size + 3 + k) size false (with_constant (Spelling.one size))
    [{| heads := [Spelling.spell size k omega]; steps := [] |}] (Spelling.compare size k kappa).

(** * Plain attention *)
Module Plain.
Section Plain.
  Variables (size k count : nat) (kappa alpha : R).

  (** After the symbol and the output come the constant, the start token's mark, the flag, and the
      output of each of the [count] first heads. *)
  Local Notation one := (2 * size)%nat.
  Local Notation mark := (2 * size + 1)%nat.
  Local Notation flag := (2 * size + 2)%nat.
  Local Notation mean h := (2 * size + 3 + h)%nat.
  Definition table (a : nat) : vector := (if a <? size then e a else e mark) ⊕ e one.

  (** The book's b, Δ and s. *)
  Definition base : R := INR size + 1.
  Definition spacing : R := INR size / (base ^ k - 1).
  Definition tilt : R :=
    if count =? 2 then spacing / (3 * base * (INR size - 1) ^ 2) else / (INR size - 1).

  (** The heads 0, 1, 2 and 3 are the book's A, B, C and D. *)
  Definition newest (h : nat) : nat := if h <? 2 then 1 else 0.
  Definition heft (h a : nat) : R := match h with 1%nat | 2%nat => 1 + tilt * INR a | _ => 1 end.
  Definition worth (h a : nat) : R :=
    match h with 1%nat | 2%nat => (if count =? 2 then INR a else 1) / heft h a | _ => INR a end.
  Definition reader (h : nat) : head :=
    window one 0 (newest h) k 0 (/ base) (of_symbol size (fun a => ln (heft h a)))
      (fun c => only (mean h) (of_symbol size (worth h) ⊕ worth h 0 ⊙ e mark) c
                ⊕ only flag (e 0 h ⊙ e mark) c)
      (fun _ => zero).

  (** Layer 2's score is a sum of products, each a form at the query times a form at the key. *)
  Definition u : vector := (spacing * base ^ (k - 1)) ⊙ of_symbol size INR ⊕ / base ⊙ e (mean 0)
    ⊕ (- spacing * (base - 2) / (2 * base)) ⊙ e one.
  Definition products : list (vector * vector) :=
    let q := e one ⊕ tilt ⊙ e (mean 0) in let p := e one ⊕ tilt ⊙ e (mean 3) in
    let short := (- kappa / spacing) ⊙ e one in let unmarked v := v ⊕ -1 ⊙ e mark in
    match count with
    | 2%nat => [((2 * kappa) ⊙ u, e (mean 0));
                (kappa ⊙ e one, / tilt ⊙ (e (mean 1) ⊕ -1 ⊙ e (mean 0))); (short, e flag)]
    | 3%nat => [(- kappa ⊙ (e one ⊕ tilt ⊙ u), e (mean 1)); (- kappa ⊙ e (mean 2), q); (short, e flag)]
    | _ => [(- kappa ⊙ p, unmarked (e (mean 1))); (- kappa ⊙ e (mean 2), unmarked q);
            ((2 * kappa) ⊙ e one, unmarked (e one)); (short, unmarked (e flag));
            (ln (alpha * INR size) ⊙ e one, e mark)]
    end.

  Definition first : layer := {| heads := map reader (seq 0 count); steps := [] |}.
  Definition last : head := last_head (rows (map fst products)) (rows (map snd products))
    (block size size (fun c => e c ⊕ / INR size ⊙ e mark)).
End Plain.
End Plain.

Definition plain_heads (size k count : nat) (kappa alpha : R) : model :=
  frame size (2 * size + 3 + count) size true (Plain.table size)
    [Plain.first size k count] (Plain.last size k count kappa alpha).

(** * A window as a vector, and a norm *)

(** A head that writes [gain] times its average of the symbols to a block, and [flag] at lag k. *)
Definition copy (size one newest k : nat) (first r gain flag : R) (target : nat) : head :=
  window one one newest k first r zero (block target size (fun c => gain ⊙ e c))
    (fun j => (e k j * flag) ⊙ e (one + 1)).

(** A step that writes to one block, with the same bias b in each of its rows. *)
Definition put (first size : nat) (v : vector) : vector :=
  fun c => if (first <=? c) && (c <? first + size) then v (c - first)%nat else 0.
Definition write (with_relu : bool) (first size : nat) (row : nat -> vector) (b : R) : step :=
  {| weight := block first size row; bias := put first size (fun _ => b);
     relu := with_relu; norm := true |}.

(** A head that scores κ⟨Q, the block at [keys]⟩ + a(flag - 1). The flag follows the constant. *)
Definition induct (size keys one : nat) (Q : nat -> vector) (kappa a : R) (V : matrix) : head :=
  last_head (fun c => block keys size (fun r => kappa ⊙ Q r) c ⊕ only one (a ⊙ e one) c)
    (fun c => block keys size (fun r => e (keys + r)) c ⊕ only one (e (one + 1) ⊕ -1 ⊙ e one) c) V.

Module Paper.
Section Paper.
  Variables (size k : nat).

  (** After the symbol come the book's blocks V, E, U, K and O, the constant and the flag. *)
  Local Notation V := size.
  Local Notation E := (2 * size)%nat.
  Local Notation U := (3 * size)%nat.
  Local Notation K := (4 * size)%nat.
  Local Notation out := (5 * size)%nat.
  Local Notation one := (6 * size)%nat.
  Local Notation flag := (6 * size + 1)%nat.
  Local Notation G := (6 * size + 2)%nat.
  Local Notation C := (mass 3 k).

  Definition history := copy size one 1 k ((1 - INR k) * ln 3) 3 1 (C / 3 ^ (k - 1)) V.
  Definition context := copy size one 0 k ((1 - INR k) * ln 3) 3 1 0 E.
  Definition normalise (source target : nat) := write true target size (fun c => e (source + c)) 0.
  Definition isolate := write true E size (fun c => e (V + c)) (- / 2).
  Definition slide :=
    write true U size (fun c => 3 ⊙ e (V + c) ⊕ (- 3 ^ k / C) ⊙ e (E + c) ⊕ / C ⊙ e c) 0.

  Definition finish (kappa : R) (front : list layer) : model :=
    frame size (6 * size + 3) out false (with_constant one) front
      (induct size K one (fun c => e (U + c)) kappa (2 * kappa) (block out size e)).

  Definition one_head := [{| heads := [history]; steps := [isolate; slide; normalise V K] |}].
  Definition two_heads := [{| heads := [context; history]; steps := [normalise E U; normalise V K] |}].
  Definition three_layers :=
    [{| heads := [context]; steps := [normalise E U] |}; {| heads := [history]; steps := [normalise V K] |}].

  (** In the add-α model a short window has no key, and votes for the prior. *)
  Definition gate (source target : nat) (b : R) :=
    write true target size (fun c => e (source + c) ⊕ 2 ⊙ e flag) b.
  Definition gated :=
    [{| heads := [history]; steps := [isolate; slide; gate V K (-2); gate 0 G (-5 / 2)] |}].
  Definition count (kappa alpha : R) : head :=
    induct size K one (fun c => e (U + c)) kappa (- (kappa + ln (alpha * INR size / INR k)))
      (block out size (fun c => e (G + c) ⊕ / INR size ⊙ (e one ⊕ -1 ⊙ e flag))).
End Paper.
End Paper.

Definition one_head size k kappa := Paper.finish size kappa (Paper.one_head size k).
Definition two_heads size k kappa := Paper.finish size kappa (Paper.two_heads size k).
Definition three_layers size k kappa := Paper.finish size kappa (Paper.three_layers size k).
Definition add_one size k kappa alpha :=
  frame size (7 * size + 2) (5 * size) false (with_constant (6 * size))
    (Paper.gated size k) (Paper.count size k kappa alpha).

(** With no ReLU, the blocks are the symbol, V, K and the output. *)
Definition no_relu (size k : nat) (kappa : R) : model :=
  let one := (4 * size)%nat in let W := mass (/ 3) k in
  frame size (4 * size + 2) (3 * size) false (with_constant one)
    [{| heads := [copy size one 1 k 0 (/ 3) W (W * 3 ^ (k - 1)) size];
        steps := [write false (2 * size) size (fun c => e (size + c)) 0] |}]
    (induct size (2 * size) one (fun c => e c ⊕ / 3 ⊙ e (size + c)) kappa (2 * kappa)
       (block (3 * size) size e)).
