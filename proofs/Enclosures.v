(** Intervals that provably contain the real numbers of a forward pass. The tests use them to
    compare Model.v with torch. No theorem depends on this file. *)

From Interval Require Import Specific_stdz Specific_ops Float_full Interval Xreal Basic.
From Twoheads Require Export Sums.

Module F := SpecificFloat StdZRadix2.
Module I := FloatIntervalFull F.
Module J := IntervalExt I.

(** * Numbers *)

Definition bits := F.PtoP 90.
Definition has (i : I.type) (r : R) : Prop := contains (I.convert i) (Xreal r).

Definition iz := I.fromZ bits.
Definition iadd := I.add bits.
Definition isub := I.sub bits.
Definition imul := I.mul bits.
Definition idiv := I.div bits.
Definition isqrt := I.sqrt bits.
Definition below a b := match I.sign_strict (isub a b) with Xlt => true | _ => false end.
Definition imax a b := if below a b then b else if below b a then a else I.join a b.
(** A tiny exponential would make sums slow, so it is only bounded. *)
Definition tiny := I.join I.zero (I.exp bits (iz (-70))).
Definition iexp a := if below a (iz (-70)) then tiny else I.exp bits a.

Lemma below_ok a b x y : has a x -> has b y -> below a b = true -> x < y.
Proof.
  intros A B. unfold below. pose proof (I.sign_strict_correct (isub a b)) as H.
  destruct I.sign_strict; try easy. destruct (H _ (J.sub_correct bits _ _ _ _ A B)) as [_ L].
  cbn in L. lra.
Qed.

Lemma imax_ok a b x y : has a x -> has b y -> has (imax a b) (Rmax x y).
Proof.
  intros A B. unfold imax.
  destruct (below a b) eqn:E; [rewrite Rmax_right; eauto using Rlt_le, below_ok|].
  destruct (below b a) eqn:E'; [rewrite Rmax_left; eauto using Rlt_le, below_ok|].
  apply Rmax_case; apply I.join_correct; auto.
Qed.

Lemma iexp_ok a x : has a x -> has (iexp a) (exp x).
Proof.
  intros A. unfold iexp. destruct below eqn:E; [|now apply J.exp_correct].
  apply (below_ok _ _ x (-70)) in E; [|assumption|apply I.fromZ_correct].
  apply contains_connected with 0 (exp (-70)).
  - apply I.join_correct. left. apply J.zero_correct.
  - apply I.join_correct. right. apply J.exp_correct, I.fromZ_correct.
  - split; left; [apply exp_pos|now apply exp_increasing].
Qed.

(** Take the goal apart, one operation at a time. *)
Ltac contain := repeat first [assumption | lazymatch goal with
  | |- has (iz _) _ => apply I.fromZ_correct
  | |- has I.zero _ => apply J.zero_correct
  | |- has (iadd _ _) _ => apply J.add_correct; fold has
  | |- has (isub _ _) _ => apply J.sub_correct
  | |- has (imul _ _) _ => apply J.mul_correct
  | |- has (idiv _ _) _ => apply J.div_correct
  | |- has (isqrt _) _ => apply J.sqrt_correct
  | |- has (iexp _) _ => apply iexp_ok
  | |- has (imax _ _) _ => apply imax_ok
  | |- contains (I.convert ?i) (Xreal ?r) => change (has i r)
  end].

(** * Vectors *)

Definition ivector := nat -> I.type.
Definition imatrix := nat -> ivector.
Definition has_vector (v : ivector) (V : vector) := forall c, has (v c) (V c).
Definition has_matrix (w : imatrix) (W : matrix) := forall r, has_vector (w r) (W r).

(** Compute the first entries once. Of the others nothing is known. *)
Definition table {A} n (f : nat -> A) := map f (seq 0 n).
Definition entry (l : list I.type) : ivector := fun c => nth c l I.nai.
Definition row (l : list ivector) : imatrix := fun r => nth r l (fun _ => I.nai).
Notation once n f := (entry (table n f)).
Notation rows n f := (row (table n f)).

Lemma nth_table {A} (P : A -> Prop) n f c default :
  P default -> ((c < n)%nat -> P (f c)) -> P (nth c (table n f) default).
Proof.
  intros D H. unfold table. destruct (Nat.lt_ge_cases c n).
  - rewrite (nth_indep _ _ (f O)), map_nth, seq_nth by now rewrite ?map_length, ?seq_length. auto.
  - now rewrite nth_overflow by now rewrite map_length, seq_length.
Qed.

Lemma once_ok n f V : has_vector f V -> has_vector (once n f) V.
Proof. intros H c. apply (nth_table (fun i => has i (V c))); [exact I|auto]. Qed.

Lemma rows_ok n f W : has_matrix f W -> has_matrix (rows n f) W.
Proof. intros H r. apply (nth_table (fun v => has_vector v (W r))); [intros c; exact I|auto]. Qed.

Fixpoint isum n (f : ivector) := match n with O => I.zero | S m => iadd (isum m f) (f m) end.
Definition iplus d (u v : ivector) := once d (fun c => iadd (u c) (v c)).
Definition idot d (u v : ivector) := isum d (fun c => imul (u c) (v c)).
Definition itimes d (w : imatrix) v := once d (fun r => idot d (w r) v).

Lemma isum_ok n f V : has_vector f V -> has (isum n f) (sum n V).
Proof. intros H. induction n; cbn [isum sum]; contain. apply H. Qed.

Lemma iplus_ok d u v U V : has_vector u U -> has_vector v V -> has_vector (iplus d u v) (add U V).
Proof. intros A B. apply once_ok. intros c. unfold add. contain; auto. Qed.

Lemma idot_ok d u v U V : has_vector u U -> has_vector v V -> has (idot d u v) (dot d U V).
Proof. intros A B. apply isum_ok. intros c. contain; auto. Qed.

Lemma itimes_ok d w v W V :
  has_matrix w W -> has_vector v V -> has_vector (itimes d w v) (times d W V).
Proof. intros A B. apply once_ok. intros r. now apply idot_ok. Qed.

(** The softmax, with the top score taken off first. From itself that leaves exactly 0, however
    wide its interval is. *)
Definition isoftmax n (open : nat -> bool) (s : ivector) : ivector :=
  let top := fold_left (fun b i => if open i && (negb (open b) || below (s b) (s i)) then i else b)
               (seq 0 n) O in
  let w := once n (fun i => if open i then iexp (if i =? top then I.zero else isub (s i) (s top)) else I.zero) in
  let z := isum n w in once n (fun i => idiv (w i) z).

Lemma isoftmax_ok n open s V : has_vector s V -> has_vector (isoftmax n open s) (softmax n open V).
Proof.
  intros H. unfold isoftmax. set (top := fold_left _ _ _). clearbody top.
  set (w := once n (fun i => if open i then iexp (if i =? top then I.zero else isub (s i) (s top)) else I.zero)).
  assert (W : has_vector w (fun i => exp (- V top) * (indicator (open i) * exp (V i)))).
  { apply once_ok. intros i. destruct (open i); cbn [indicator].
    - rewrite Rmult_1_l, <- exp_plus, Rplus_comm.
      destruct (Nat.eqb_spec i top) as [->|]; [rewrite Rplus_opp_r|]; contain; apply H.
    - rewrite Rmult_0_l, Rmult_0_r. contain. }
  apply once_ok. intros i. eapply eq_ind; [apply J.div_correct; [apply W|apply isum_ok, W]|].
  rewrite sum_scale. unfold softmax, Rdiv. rewrite Rinv_mult. generalize (/ sum n (fun j => indicator (open j) * exp (V j))).
  intros. field. apply Rgt_not_eq, exp_pos.
Qed.

(** * Weights: each entry is read off as a formula, and the formula is enclosed *)

Inductive formula :=
  | Whole (z : Z) | Pi | Opp (a : formula) | Inv (a : formula) | Sqrt (a : formula)
  | Exp (a : formula) | Ln (a : formula) | Cos (a : formula) | Sin (a : formula)
  | Plus (a b : formula) | Mult (a b : formula) | Max (a b : formula).

Fixpoint real (f : formula) : R :=
  match f with
  | Whole z => IZR z | Pi => PI | Opp a => - real a | Inv a => / real a | Sqrt a => sqrt (real a)
  | Exp a => exp (real a) | Ln a => ln (real a) | Cos a => cos (real a) | Sin a => sin (real a)
  | Plus a b => real a + real b | Mult a b => real a * real b | Max a b => Rmax (real a) (real b)
  end.

(** Most weights are zero, as a product with a factor that need not be computed. *)
Fixpoint vanishes (f : formula) : bool :=
  match f with
  | Whole Z0 => true | Opp a => vanishes a
  | Plus a b => vanishes a && vanishes b | Mult a b => vanishes a || vanishes b | _ => false
  end.

Fixpoint enclose (f : formula) : I.type :=
  if vanishes f then I.zero else
  match f with
  | Whole z => iz z | Pi => I.pi bits | Opp a => I.neg (enclose a) | Inv a => I.inv bits (enclose a)
  | Sqrt a => isqrt (enclose a) | Exp a => iexp (enclose a) | Ln a => I.ln bits (enclose a)
  | Cos a => I.cos bits (enclose a) | Sin a => I.sin bits (enclose a)
  | Plus a b => iadd (enclose a) (enclose b) | Mult a b => imul (enclose a) (enclose b)
  | Max a b => imax (enclose a) (enclose b)
  end.

Lemma vanishes_ok f : vanishes f = true -> real f = 0.
Proof.
  induction f; cbn; try easy; [now destruct z|intros ->%IHf|intros [->%IHf1 ->%IHf2]%andb_prop
    |intros [->%IHf1| ->%IHf2]%orb_prop]; ring.
Qed.

Lemma enclose_ok f : has (enclose f) (real f).
Proof.
  induction f; cbn [enclose]; (destruct vanishes eqn:E; [rewrite (vanishes_ok _ E)|cbn [real]]); contain;
    [apply I.pi_correct|apply J.neg_correct|apply J.inv_correct|apply J.ln_correct
    |apply J.cos_correct|apply J.sin_correct]; assumption.
Qed.

Lemma entry_ok n fs V : map real fs = table n V -> has_vector (entry (map enclose fs)) V.
Proof.
  intros E c. unfold entry. destruct (Nat.lt_ge_cases c (length fs)) as [L|L].
  - assert (length fs = n) as <- by (rewrite <- (map_length real), E; unfold table; now rewrite map_length, seq_length).
    apply (f_equal (fun l => nth c l (real Pi))) in E. unfold table in E.
    rewrite map_nth, (nth_indep _ (real Pi) (V O)), map_nth, seq_nth in E by now rewrite ?map_length, ?seq_length.
    rewrite (nth_indep _ _ (enclose Pi)), map_nth by now rewrite map_length.
    cbn in E. rewrite <- E. apply enclose_ok.
  - rewrite nth_overflow by now rewrite map_length. exact I.
Qed.

Lemma row_ok n m fs W : map (map real) fs = table n (fun r => table m (W r)) ->
  has_matrix (row (map (fun f => entry (map enclose f)) fs)) W.
Proof.
  unfold table at 1. intros E r. change (W r) with (W (0 + r)%nat). revert n r E. generalize O.
  induction fs as [|f fs IH]; intros from [|n] [|r] E; try easy; try (intros c; exact I); injection E as A B.
  - rewrite Nat.add_0_r. exact (entry_ok _ _ _ A).
  - rewrite Nat.add_succ_r. exact (IH _ _ r B).
Qed.

(** Unfold a list of weights down to the operations above, and put formulas in their place. *)
Global Opaque IZR PI Rinv sqrt exp ln cos sin Rmax.
Ltac formulas weights :=
  let t := eval cbv in weights in
  lazymatch eval pattern R, IZR, PI, Ropp, Rinv, sqrt, exp, ln, cos, sin, Rplus, Rmult, Rmax in t with
  | ?f _ _ _ _ _ _ _ _ _ _ _ _ _ =>
      eval cbv beta in (f formula Whole Pi Opp Inv Sqrt Exp Ln Cos Sin Plus Mult Max)
  end.

Ltac read_vector n := lazymatch goal with |- has_vector _ ?V =>
  let fs := formulas (table n V) in exact (entry_ok n fs V eq_refl) end.
Ltac read_matrix n m := lazymatch goal with |- has_matrix _ ?W =>
  let fs := formulas (table n (fun r => table m (W r))) in exact (row_ok n m fs W eq_refl) end.
